"""A config as nested dicts, before it is checked."""

import os
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from evo.plugins.fingerprint import same_code
from evo.plugins.named import FROM, HASH, holds_hash, names_code
from games.errors import InputError
from games.hashing import is_own
from games.settings import Configurable

Tree: TypeAlias = dict[str, Any]

SECTIONS = ("game", "observer", "agent", "net", "algo", "backend")
"""Keys that choose a part by name, and hold its settings: `game=snake` is `game.name=snake`."""

PLUGGABLE = ("game", "observer", "agent", "net", "algo")
"""The sections that may name a user's code."""

OWN_FILE = "_own"
"""The file that a group has for any part from a user's code."""

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""The folder of our config files. The wheel carries it inside the package."""


def nest(values: Mapping[str, Any]) -> Tree:
    """Turn dotted keys into nested dicts, and each section's bare name into a dict."""
    tree: Tree = {}
    for key, value in flatten(values).items():
        if key in SECTIONS:
            key += ".name"
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
            if not isinstance(node, dict):
                raise InputError(f"{key} cannot be set: {parent} has a value, and no settings.")
        if isinstance(node.get(last), dict):
            raise InputError(f"{key}={value} is not valid: {key} holds further keys.")
        if key.removesuffix(".name") not in SECTIONS:
            node[last] = os.fspath(value) if isinstance(value, os.PathLike) else value
        elif is_set(value):
            choice = _choice(parents[0], value)
            node.update(choice | node | {"name": choice["name"]})
    return tree


def _choice(key: str, value: Any) -> Tree:
    """Return the section that a name, a `file.py:Class`, a class or an object stands for."""
    if isinstance(value, Configurable):
        return _choice(key, type(value)) | value.settings
    if isinstance(value, type) and is_own(value):
        return {"name": getattr(value, "name", value.__name__)}
    if key in PLUGGABLE and isinstance(value, type):
        return {"name": value.__name__.lower(), FROM: value}
    if not isinstance(value, str | Integral):
        raise InputError(f"{key}={value!r} is not valid. Give a name or a class.")
    text = str(value).strip()
    if key in PLUGGABLE and names_code(text):
        return {"name": text.rpartition(":")[2].lower(), FROM: text}
    return {"name": text.lower()}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested dicts into dotted keys."""
    flat = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def merge(below: Tree, above: Tree) -> Tree:
    """Lay one tree over another. A section that names another part drops the old settings."""
    merged = dict(below)
    for key, value in above.items():
        old = below.get(key)
        are_sections = isinstance(old, dict) and isinstance(value, dict)
        if are_sections and not (key in SECTIONS and _name_other_parts(below[key], value)):
            merged[key] = merge(below[key], value)
        else:
            merged[key] = value
    return merged


def _name_other_parts(one: Tree, other: Tree) -> bool:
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
    if key.endswith(HASH) and key not in one and origin not in two:
        return False  # Older runs have no hash of a registered environment.
    return not same_code(one.get(key), two.get(key))


def is_set(value: object) -> bool:
    """Return whether a value is other than null. On a command line, null is still text."""
    return str(value).lower() not in ("none", "null")


def as_path(value: Any) -> Path:
    """Return a path as a user gave it, with a leading ~ expanded if it names a known home."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises if it does not)


def read_text(path: Path) -> str:
    """Read a text file that a person may have saved, with or without a BOM."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_yaml(path: Path) -> Tree:
    """Read a config file as plain data: `${...}` is not resolved, and no code runs."""
    try:
        values = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a config: it should hold lines such as `pop: 100`.")
    return nest(values)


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
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
