"""The grammar of every command: a bare word is a path, and `key=value` is an override.

Values stay text until the setting that they are for reads them. Hydra's own grammar would refuse
`fitness=(a+1)**2` and `out=runs/año 1`, and take `game=2048` for a number.
"""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evo.config.grid import MAX_JOBS
from evo.config.tree import as_path
from games.errors import InputError, suggest

_OVERRIDE = re.compile(r"\+{0,2}([A-Za-z_][\w.-]*)=(.*)", re.DOTALL)
_OPTIONS = ("--help", "--multirun", "--cfg", "--config-dir", "--version")
_SHORT = {"-h": "--help", "-m": "--multirun", "-c": "--cfg", "-cd": "--config-dir"}
_PATH_KEYS = ("out", "resume")  # A comma in their values is always part of a path.
_QUOTES = "'\""


@dataclasses.dataclass
class Arguments:
    """A parsed command line."""

    paths: list[Path] = dataclasses.field(default_factory=list)
    """The bare words."""
    overrides: dict[str, str] = dataclasses.field(default_factory=dict)
    """The value of each `key=value`, as it was typed."""
    folders: list[Path] = dataclasses.field(default_factory=list)
    """The folders given with --config-dir."""
    flags: set[str] = dataclasses.field(default_factory=set)
    """The options that were given, by their long names."""

    def values(self) -> dict[str, str]:
        """Return the overrides of a command that is no sweep. Several values raise InputError."""
        for key, text in self.overrides.items():
            is_path = key in _PATH_KEYS or key == "init"
            if not is_path and len(split_commas(text)) > 1:
                raise InputError(
                    f"{key}={text} has several values. Add -m to sweep over them, "
                    f"or write {key}=[{text}] for a list."
                )
        return self.texts()

    def texts(self) -> dict[str, str]:
        """Return the overrides, where commas have no special meaning."""
        return {key: _unquote(text) for key, text in self.overrides.items()}

    def take(self, *sections: str) -> dict[str, str]:
        """Remove the overrides of these sections, and return them."""
        taken = {}
        for key, text in self.texts().items():
            section = key.partition(".")[0]
            if section in sections:
                taken[key] = text
        self.overrides = {key: text for key, text in self.overrides.items() if key not in taken}
        return taken

    def sweep(self) -> dict[str, list[Any]]:
        """Return the values that each override takes in a sweep."""
        return {
            key: [_unquote(text)] if key in _PATH_KEYS else expand(key, text)
            for key, text in self.overrides.items()
        }


def parse(words: Sequence[str]) -> Arguments:
    """Sort a command's words into paths, overrides and options."""
    arguments = Arguments()
    queue = list(words)
    while queue:
        word = queue.pop(0)
        if word.startswith("-"):
            option, _, value = word.partition("=")
            option = _SHORT.get(option, option)
            if option not in _OPTIONS:
                advice = f"Write settings as {option.lstrip('-')}=VALUE, without dashes."
                raise InputError(f"{word} is not an option. {suggest(option, _OPTIONS)} {advice}")
            if option == "--config-dir":
                if not value and not queue:
                    raise InputError("--config-dir needs a folder after it.")
                arguments.folders.append(as_path(value or queue.pop(0)))
            elif option == "--cfg" and queue[:1] == ["job"]:  # Hydra's spelling
                queue.pop(0)
            arguments.flags.add(option)
        elif match := _OVERRIDE.fullmatch(word):
            key, text = match.groups()
            if not text.strip():
                raise InputError(f"{word} has no value. Put it right after the =, with no space.")
            arguments.overrides[key] = text
        else:
            arguments.paths.append(as_path(word))
    return arguments


def split_commas(text: str) -> list[str]:
    """Return the parts of `text` between the commas that are outside all brackets and quotes."""
    parts = [""]
    depth = 0
    open_quote = ""
    for character in text:
        follows_word = parts[-1][-1:].isalnum()  # There, a quote is only an apostrophe.
        if open_quote:
            if character == open_quote:
                open_quote = ""
        elif character in _QUOTES and not follows_word:
            open_quote = character
        elif character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1
        elif character == "," and depth == 0:
            parts.append("")
            continue
        parts[-1] += character
    return parts


def _unquote(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in _QUOTES
    return text[1:-1] if is_quoted else text


def expand(key: str, text: str) -> list[Any]:
    """Return the values that a sweep's `key=text` stands for."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    values: list[Any] = []
    for part in map(str.strip, split_commas(text)):
        if not part:
            raise InputError(f"{key}={text} has an empty value. Remove the extra comma.")
        if part.startswith("choice(") and part.endswith(")"):
            values += expand(key, part.removeprefix("choice(")[:-1])
        elif part.startswith("range("):
            try:
                numbers = OverridesParser.create().parse_override(f"key={part}").sweep_iterator()
                # One more than a sweep allows is enough to have a huge range refused.
                first: list[Any] = list(itertools.islice(numbers, MAX_JOBS + 1))
                values += [str(round(number, 12)) for number in first]
            except (HydraException, ValueError, ArithmeticError):
                raise InputError(
                    f"{key}={part} is not valid. Write range(start,stop,step)."
                ) from None
        else:
            values.append(_unquote(part))
    return values
