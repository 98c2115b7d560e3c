"""What every command shares: help, exit codes, and errors without tracebacks."""

import contextlib
import io
import logging
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from evo.config.arguments import Arguments, parse
from evo.config.tree import CONF, read_yaml
from evo.rollout.faults import PlayError
from evo.signals import Terminated, stop_by_exception
from evo.terminal import say
from evo.version import __version__
from games.errors import InputError
from games.settings import Configurable

FAILED = 1
MISTAKE = 2

Keys = TypeVar("Keys", bound=Configurable)
Command = Callable[[Arguments], int]


def execute(command: Command, help_text: Callable[[], str], words: Sequence[str]) -> int:
    """Run a command on its words, and return its exit status."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("evo").addHandler(handler)
    try:
        with stop_by_exception():
            arguments = parse(words)
            if arguments.flags & {"--help", "--version"}:
                say(help_text().strip() if "--help" in arguments.flags else f"evo {__version__}")
                return 0
            return command(arguments)
    except InputError as error:
        for word in words:  # A folder with = in its name has been read as a key.
            if "=" in word.partition("/")[0] and os.path.isdir(word):  # noqa: PTH112 (never raises)
                error.add_note(f"To name the folder {word}, write ./{word}.")
        _complain(f"error: {error}", error)
        return MISTAKE
    except PlayError as error:
        _complain(str(error), error)
        return FAILED
    except KeyboardInterrupt as stop:
        _complain("Stopped.", stop)
        return 128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
    finally:
        logging.getLogger("evo").removeHandler(handler)


def leave(main: Callable[[Sequence[str]], int]) -> NoReturn:
    """Run `main` as the program."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # The terminal may not be UTF-8.
    status = main(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def command_line(module: str, *words: object) -> str:
    """Return a command that can be pasted into a shell."""
    return shlex.join(["python", "-m", f"evo.{module}", *map(str, words)])


def plain_settings(kind: type[Keys], defaults: str, arguments: Arguments) -> Keys:
    """Read the keys of a command that has no config groups, over its defaults in `conf/`."""
    if arguments.flags:
        raise InputError(f"This command has no use for {' or '.join(sorted(arguments.flags))}.")
    return kind(**kind.check(read_yaml(CONF / defaults) | arguments.texts()))


def usage(description: str | None, defaults: str) -> str:
    """Return a command's help: its description, and its commented keys from `conf/`."""
    return f"{description}\nKeys:\n{keys_of(defaults)}"


def keys_of(*names: str) -> str:
    """Return the commented keys of files in `conf/`, for a help text."""
    lines = [line for name in names for line in (CONF / name).read_text("utf-8").splitlines()]
    return "\n".join(
        f"  {line}".rstrip() for line in lines if "@package" not in line and "_self_" not in line
    )


def choices_of(*groups: str) -> str:
    """Return the options of each config group, for a help text."""
    options = {
        group: sorted(path.stem for path in CONF.glob(f"{group}/[!_]*.yaml")) for group in groups
    }
    return "\n".join(f"  {group}: {', '.join(names)}" for group, names in options.items() if names)


def _complain(message: str, cause: BaseException) -> None:
    with contextlib.suppress(BrokenPipeError):
        print(message, *getattr(cause, "__notes__", ()), sep="\n", file=sys.stderr)
