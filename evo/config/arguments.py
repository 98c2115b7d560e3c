"""The grammar of every command: a bare word is a path, and `key=value` is an override.

Values stay text until the setting that they are for reads them. Hydra's own grammar would refuse
`fitness=(a+1)**2` and `out=runs/año 1`, and take `game=2048` for a number.
"""

import dataclasses
import fnmatch
import itertools
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from evo.config import hydra_habits
from evo.config.grid import MAX_JOBS
from evo.config.tree import CONF, NEEDED_GROUPS, OWN_FILE, PRIMARY, Removed, as_path, spelled
from games.core.errors import InputError, shortened, suggest
from games.core.free_values import MAX_DEPTH, Typed
from games.core.settings import split_commas

_OVERRIDE = re.compile(r"\+{0,2}([A-Za-z_][\w.-]*)=(.*)", re.DOTALL)
_REMOVAL = re.compile(r"~([A-Za-z_][\w.-]*)(?:=(.*))?", re.DOTALL)
_HYDRA_GROUP = re.compile(r"[+~]{0,2}(hydra/\w+)(?:=(.*))?", re.DOTALL | re.IGNORECASE)
_WITH_PACKAGE = re.compile(r"[+~]{0,2}(game|algo|net|backend|experiment)@[\w.]*=.*", re.DOTALL)
_SWEEP_FUNCTIONS = ("choice(", "range(", "glob(")
_OPTIONS = (
    "--help",
    "--multirun",
    "--cfg",
    "--resolve",
    "--config-dir",
    "--config-name",
    "--version",
)
_SHORT = {
    "-h": "--help",
    "-m": "--multirun",
    "-c": "--cfg",
    "-cd": "--config-dir",
    "-cn": "--config-name",
    "-cp": "--config-path",
    "-p": "--package",
    "-i": "--info",
    "-r": "--run",
    "-sc": "--shell-completion",
}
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
            if key in _PATH_KEYS or key == "init":
                continue
            hydra_habits.refuse_function(key, text)
            shown = shortened(text)
            if text.startswith(_SWEEP_FUNCTIONS):
                raise InputError(f"{key}={shown} is a sweep. Add -m.")
            if len(split_commas(text)) > 1:
                raise InputError(
                    f"{key}={shown} has several values. Add -m to sweep over them, "
                    f"or write {key}=[{shown}] for a list."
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
            key: [_unquote(text)] if key in _PATH_KEYS else expand(key, text, self.folders)
            for key, text in self.overrides.items()
        }


def parse(words: Sequence[str]) -> Arguments:
    """Sort a command's words into paths, overrides and options."""
    arguments = Arguments()
    config_name = None
    queue = list(words)
    while queue:
        word = queue.pop(0)
        if word.startswith("-"):
            option = _known_option(word)
            arguments.flags.add(option)
            value = word.partition("=")[2]
            if option == "--config-dir":
                arguments.folders.append(as_path(value or _next_word(queue, option, "a folder")))
            elif option == "--config-name":
                config_name = value or _next_word(queue, option, "a name")
            elif option == "--cfg":
                if not value and queue[:1] in (["job"], ["hydra"], ["all"]):  # Hydra's spelling
                    value = queue.pop(0)
                if value not in ("", "job"):
                    raise InputError(f"--cfg {value} is not supported. Use --cfg alone.")
        elif match := _HYDRA_GROUP.fullmatch(word):
            hydra_habits.refuse_hydra_keys({match[1]: match[2]})
        elif _WITH_PACKAGE.fullmatch(word):
            raise InputError(f"{word}: Hydra's @package is not supported on the command line.")
        elif match := _REMOVAL.fullmatch(word):
            arguments.overrides[spelled(match[1])] = _removal(spelled(match[1]), match[2])
        elif match := _OVERRIDE.fullmatch(word):
            key, text = match.groups()
            if not text.strip():
                raise InputError(f"{word} has no value. Put it right after the =, with no space.")
            arguments.overrides[spelled(key)] = text
        else:
            arguments.paths.append(as_path(word))
    if "--resolve" in arguments.flags and not arguments.flags & {"--cfg", "--help"}:
        raise InputError("--resolve only goes with --cfg.")
    if config_name is not None:
        _choose_primary(config_name, arguments)
    return arguments


def _known_option(word: str) -> str:
    """Return an option's long name."""
    written = word.partition("=")[0]
    option = _SHORT.get(written, written)
    if option in hydra_habits.OPTIONS:
        raise InputError(f"Hydra's {written} is not supported. {hydra_habits.OPTIONS[option]}")
    if option not in _OPTIONS:
        advice = f"Write settings as {option.lstrip('-')}=VALUE, without dashes."
        raise InputError(f"{word} is not an option. {suggest(option, _OPTIONS)} {advice}")
    return option


def _next_word(queue: list[str], option: str, wanted: str) -> str:
    if not queue:
        raise InputError(f"{option} needs {wanted} after it.")
    return queue.pop(0)


def _removal(key: str, expected: str | None) -> Removed:
    if key.removesuffix(".name") in NEEDED_GROUPS:
        raise InputError(f"~{key} is not supported: one is needed. Choose another with {key}=.")
    removed = Removed("null")
    removed.expected = expected
    return removed


def _choose_primary(name: str, arguments: Arguments) -> None:
    """Make the file that --config-name names the command's experiment."""
    stem = name.removesuffix(".yaml")
    if not any((folder / f"{stem}.yaml").is_file() for folder in arguments.folders):
        if stem == "config":  # That is our own, which applies anyway.
            return
        raise InputError(
            f"--config-name {name} is not found. Give --config-dir with the folder of {stem}.yaml."
        )
    if "experiment" in arguments.overrides or arguments.paths:
        raise InputError(
            f"--config-name {name} cannot go with experiment= or a path. "
            "Name an experiment in that file's defaults list."
        )
    arguments.overrides["experiment"] = PRIMARY + stem


def _unquote(text: str) -> Typed:
    if isinstance(text, Removed):
        return text
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in _QUOTES
    return Typed(text[1:-1] if is_quoted else text)


def expand(key: str, text: str, folders: Sequence[Path] = ()) -> list[Any]:
    """Return the values that a sweep's `key=text` stands for. `glob()` also looks in `folders`."""
    if isinstance(text, Removed):
        return [text]
    values: list[Any] = []
    for part in map(str.strip, split_commas(text)):
        if not part:
            raise InputError(f"{key}={shortened(text)} has an empty value. Remove the extra comma.")
        hydra_habits.refuse_function(key, part)
        if part.startswith(_SWEEP_FUNCTIONS) and _depth(part) > MAX_DEPTH:
            raise InputError(f"{key}={shortened(part)} is nested more than {MAX_DEPTH} deep.")
        if part.startswith("choice(") and part.endswith(")"):
            values += expand(key, part.removeprefix("choice(")[:-1], folders)
        elif part.startswith("range("):
            values += _range(key, part)
        elif part.startswith("glob("):
            values += _glob(key, part, folders)
        else:
            values.append(_unquote(part))
        if len(values) > MAX_JOBS:  # That is enough to have the sweep refused.
            break
    return values


def _depth(text: str) -> int:
    """Return how deep the brackets of a text are nested."""
    steps = [1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text)]
    return max(itertools.accumulate(steps), default=0)


def _arguments_of(call: str, names: Sequence[str]) -> dict[str, str]:
    """Return the arguments of a call such as `f(1,b=2)` by name. Raise ValueError if it is none."""
    words = [word.strip() for word in split_commas(call[call.index("(") + 1 : -1])]
    found = dict(zip(names, [word for word in words if "=" not in word], strict=False))
    found |= dict(re.split(r"\s*=\s*", word) for word in words if "=" in word)
    if not call.endswith(")") or len(found) < len(words) or not found.keys() <= set(names):
        raise ValueError
    return found


def _range(key: str, call: str) -> list[Typed]:
    """Count in decimals, so that three steps of 0.1 give 0.3."""
    try:
        given = _arguments_of(call, ("start", "stop", "step"))
        if "stop" not in given:
            given |= {"start": "0", "stop": given["start"]}
        start, stop, step = (Decimal(given.get(name, "1")) for name in ("start", "stop", "step"))
        if "start" not in given or not all(math.isfinite(one) for one in (start, stop, step)):
            raise ValueError
        # One more than a sweep allows is enough to have a huge range refused.
        count = min(math.ceil((stop - start) / step), MAX_JOBS + 1)
    except (ValueError, KeyError, ArithmeticError):
        advice = "Write range(start,stop,step)."
        raise InputError(f"{key}={shortened(call)} is not valid. {advice}") from None
    kind = float if re.search(r"\.|\d[eE]", call) else int
    return [Typed(kind(start + number * step)) for number in range(count)]


def _glob(key: str, call: str, folders: Sequence[Path]) -> list[Typed]:
    problem = f"{key}={shortened(call)}"
    groups = (*NEEDED_GROUPS, "experiment")
    if key not in groups:
        raise InputError(f"{problem}: glob() only picks the files of {', '.join(groups)}.")
    files = [path for folder in (CONF, *folders) for path in folder.glob(f"{key}/*.yaml")]
    names = {path.stem for path in files} - {OWN_FILE}

    def matching(patterns: str) -> set[str]:
        each = map(_unquote, patterns.strip("[]").split(","))
        return {name for pattern in each for name in fnmatch.filter(names, pattern)}

    try:
        given = _arguments_of(call, ("include", "exclude"))
        chosen = matching(given["include"]) - matching(given.get("exclude", ""))
    except (ValueError, KeyError):
        advice = "Write glob(*), or glob([a*,b*],exclude=c*)."
        raise InputError(f"{problem} is not valid. {advice}") from None
    if not chosen:
        raise InputError(f"{problem} matches none of {', '.join(sorted(names))}.")
    return [Typed(name) for name in sorted(chosen)]
