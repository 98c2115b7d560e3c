"""A config as nested dicts, before it is checked."""

import functools
import os
import re
from collections.abc import Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from evo.config.yaml_text import MAX_FILE_DEPTH, parse_yaml
from evo.plugins.fingerprint import same_code
from evo.plugins.named import FROM, HASH, WRAP_MODULE, holds_hash, names_code
from games.core.errors import InputError, shortened
from games.core.free_values import Typed, needs_quotes, require_within_limits
from games.core.settings import Configurable
from games.jit.hashing import is_own

Tree: TypeAlias = dict[str, Any]

SECTIONS = ("game", "observer", "agent", "net", "algo", "backend")
"""Keys that choose a part by name, and hold its settings: `game=snake` is `game.name=snake`."""

PLUGGABLE = ("game", "observer", "agent", "net", "algo")
"""The sections that may name a user's code."""

NEEDED_GROUPS = ("game", "algo", "net", "backend")
"""The sections for which every run takes a file from `conf/`."""

OWN_FILE = "_own"
"""The file that a group has for any part from a user's code."""

SWEEP_PARAMS = "hydra.sweeper.params"
"""The key under which an experiment lists what it sweeps over."""

PRIMARY = "/"
"""What an experiment's name starts with, if it is the file that --config-name chose."""

MISSING = "???"
"""Hydra's mark for a value that has yet to be given."""

_SETTING_OF_PART = re.compile(
    rf"({'|'.join(PLUGGABLE)}|(?:train|val|test)\.game)\.([^.]+)(\..*)?", re.I | re.S
)
_KEYS_REMEMBERED = 1024  # Each job of a sweep asks about the same few, thousands of times.

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""The folder of our config files. The wheel carries it inside the package."""


class Removed(Typed):
    """The value of a key that was typed as `~key`, or as `~key=expected`. It reads as null."""

    expected: str | None = None


@functools.lru_cache(_KEYS_REMEMBERED)
def spelled(key: str) -> str:
    """Return a dotted key in lower case, but for a part's setting, which may be a user's own."""
    if key.startswith(f"{SWEEP_PARAMS}."):
        return key
    setting = _SETTING_OF_PART.fullmatch(key)
    if setting is None or setting[2].lower() == "name":
        return key.lower()
    return setting[1].lower() + key[setting.end(1) :]


@functools.lru_cache(_KEYS_REMEMBERED)
def is_free_value(key: str) -> bool:
    """Return whether a dotted key lies inside a setting that is a dict, as game.options.x does."""
    setting = _SETTING_OF_PART.fullmatch(key)
    return setting is not None and setting[3] is not None


def nest(values: Mapping[str, Any]) -> Tree:
    """Turn dotted keys into nested dicts, and each section's bare name into a dict."""
    tree: Tree = {}
    for written_key, value in flatten(values).items():
        key = spelled(written_key)
        if key in SECTIONS:
            key += ".name"
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
            if not isinstance(node, dict):
                raise InputError(f"{key} cannot be set: {parent} has a value, and no settings.")
        if isinstance(value, Mapping) and isinstance(node.get(last, {}), dict):
            node[last] = node.get(last, {}) | _copied(value)
        elif isinstance(node.get(last), dict):
            raise InputError(f"{key}={shortened(value)} is not valid: {key} holds further keys.")
        elif key.removesuffix(".name") not in SECTIONS or isinstance(value, Removed):
            is_path = isinstance(value, os.PathLike) and not is_free_value(key)
            node[last] = os.fspath(value) if is_path else value
        elif is_set(value):
            choice = _choice(parents[0], value)
            node.update(choice | node | {"name": choice["name"]})
    return tree


def _copied(values: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return a copy of nested dicts, so that further keys do not change the user's own."""
    return {
        key: _copied(value) if isinstance(value, Mapping) else value
        for key, value in values.items()
    }


def _choice(key: str, value: Any) -> Tree:
    """Return the section that a name, a `file.py:Class`, a class or an object stands for."""
    if isinstance(value, Configurable):
        return _choice(key, type(value)) | value.settings
    if isinstance(value, type) and is_own(value):
        return {"name": getattr(value, "name", value.__name__)}
    if key in PLUGGABLE and isinstance(value, type):
        return {"name": value.__name__.lower(), FROM: value}
    if not isinstance(value, str | Integral):
        advice = WRAP_MODULE if hasattr(value, "state_dict") else "Give a name or a class."
        raise InputError(f"{key}={shortened(repr(value))} is not valid. {advice}")
    text = str(value).strip()
    if key in PLUGGABLE and names_code(text):
        return {"name": text.rpartition(":")[2].lower(), FROM: text}
    return {"name": text.lower()}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested dicts into dotted keys. A setting's dict stays whole if that would alter it."""
    return dict(_leaves(tree, prefix))


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        key = f"{prefix}{name}"
        if key.count(".") > MAX_FILE_DEPTH:
            raise InputError(f"{shortened(key)} is nested more than {MAX_FILE_DEPTH} deep.")
        if isinstance(value, Mapping) and not _must_stay_whole(key, value):
            yield from _leaves(value, f"{key}.")
        else:
            if isinstance(value, int | Mapping) or is_free_value(key):
                require_within_limits(key, value)
            yield key, value


def _must_stay_whole(key: str, values: Mapping[Any, Any]) -> bool:
    """Return whether a dict is a setting's value that dotted keys cannot stand for."""
    if not values:
        return is_free_value(key)
    has_odd_keys = any(not isinstance(name, str) or "." in name for name in values)
    return has_odd_keys and _SETTING_OF_PART.fullmatch(key) is not None


def merge(below: Tree, above: Tree) -> Tree:
    """Lay one tree over another. A section that names another part drops the old settings."""
    merged = dict(below)
    for key, value in above.items():
        old = below.get(key)
        are_sections = isinstance(old, dict) and isinstance(value, dict)
        if are_sections and not (key in SECTIONS and name_other_parts(below[key], value)):
            merged[key] = merge(below[key], value)
        else:
            merged[key] = value
    return merged


def name_other_parts(one: Tree, other: Tree) -> bool:
    """Return whether two sections each name a part, and not the same one."""
    if "name" not in one or "name" not in other:
        return False
    return one["name"] != other["name"] or (FROM in one) != (FROM in other)


def differences(first: Tree, second: Tree) -> dict[str, tuple[Any, Any]]:
    """Return each dotted key whose values differ, with both. A changed part is listed alone."""
    one, two = flatten(first), flatten(second)
    keys = [key for key in one | two if not key.endswith(f".{FROM}")]  # Code may move.
    changed = {key: (one.get(key), two.get(key)) for key in keys if _differs(key, one, two)}
    return {
        key.removesuffix(".name"): values
        for key, values in changed.items()
        if key.endswith(".name") or f"{key.partition('.')[0]}.name" not in changed
    }


def _differs(key: str, one: dict[str, Any], two: dict[str, Any]) -> bool:
    if not holds_hash(key):
        return bool(one.get(key) != two.get(key))
    origin = f"{key.partition('.')[0]}.{FROM}"
    if key.endswith(HASH) and origin not in one | two and not (key in one and key in two):
        return False  # A registered environment has a hash only while it is not installed.
    return not same_code(one.get(key), two.get(key))


def is_set(value: object) -> bool:
    """Return whether a value is other than null. On a command line, null is still text."""
    return str(value).lower() not in ("none", "null")


def as_path(value: Any) -> Path:
    """Return a path as a user gave it, with a leading ~ expanded if it names a known home.

    A path such as `./~` becomes absolute. A Path drops the `./`, so it would be a home next time.
    """
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    path = Path(_with_home(text))
    if _with_home(str(path)) != str(path):
        return path.absolute()
    return path


def _with_home(text: str) -> str:
    return os.path.expanduser(text)  # noqa: PTH111 (Path.expanduser raises for an unknown user)


def read_text(path: Path) -> str:
    """Read a text file that a person may have saved, with or without a BOM."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_yaml(path: Path) -> Tree:
    """Read a config that a run has saved, with numbers as numbers. No `${...}` is resolved."""
    return nest(_sections(path, parse_yaml(read_text(path), path, as_typed=False)))


def read_config(path: Path) -> Tree:
    """Read a config that a person wrote. A value means what it does on a command line."""
    values = _sections(path, parse_yaml(read_text(path), path, as_typed=True))
    refuse_repeated_keys(path, values)
    return nest(values)


def _sections(path: Path, values: object) -> Tree:
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a config: it should hold lines such as `pop: 100`.")
    return values


def refuse_repeated_keys(path: Path, values: Tree) -> None:
    """Raise InputError if a file sets one key in two ways, as `val.every` and under `val:`."""
    seen = set()
    for written_key, _ in _leaves(values):
        key = spelled(written_key)
        key = f"{key}.name" if key in SECTIONS else key
        if key in seen:
            raise InputError(f"{path}: {shortened(key)} is given twice. Keep one.")
        seen.add(key)


def to_yaml(tree: Tree) -> str:
    """Return a config as the text of a file."""
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def headline(value: object) -> str:
    """Return a value's first line, for a label. If it holds a file, that is the file's name."""
    return str(value).partition("\n")[0]


def contrast(value: object, other: object) -> str:
    """Return the headline of a value, in words that tell it from another."""
    if headline(value) == headline(other):
        return f"{headline(value)} with other content"
    return headline(value)


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines, such as a maze, as a block that a person can read."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if "\n" in value:
            style = "|"
        elif tag == self.DEFAULT_SCALAR_TAG and (needs_quotes(value) or value == MISSING):
            style = "'"
        if not value.replace("\n", "").isprintable():
            style = '"'  # Only this style has escapes.
        return super().represent_scalar(tag, value, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(Typed, lambda dumper, text: dumper.represent_str(str(text)))
