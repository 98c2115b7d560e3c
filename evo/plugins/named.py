"""The games, observers, agents and algorithms that the user has named in this process.

A config section for one is like any other, with two more keys:

    game: {name: flappy, from: "flappy.py:Flappy", source-hash: 3fa2…, gap: 0.3}

`admit` loads what the user typed or passed. A saved section only ever goes through `find`, which
loads nothing. So opening a file never runs code that it names.
"""

import logging
import re
import shlex
from typing import Any, NamedTuple

from evo.plugins.files import load_plugin
from evo.plugins.fingerprint import IN_PYTHON, describe_object
from games.errors import InputError
from games.hashing import is_own

FROM, HASH = "from", "source-hash"  # No setting can have either name.


class _Named(NamedTuple):
    key: str
    kind: type
    section: dict[str, str]


_named: list[_Named] = []
_typed: set[tuple[str, str]] = set()
_importing: set[tuple[str, str]] = set()
_warned: set[str] = set()


class NeedsCodeError(InputError):
    """A saved file needs code that the user has not named."""


def names_code(value: object) -> bool:
    """Whether a config value points to code that is not ours."""
    text = str(value).strip()
    return bool(re.search(r"\.py(:\w*)?$", text)) or text.startswith(IN_PYTHON)


def admit(key: str, section: dict[str, Any]) -> dict[str, Any]:
    """Load the code of a section that comes from the user, and return it as it is saved."""
    _typed.update((f"{key}.{k}", value) for k, value in section.items() if isinstance(value, str))
    kind = section.get(FROM)
    if kind is None or HASH in section or str(kind).startswith(IN_PYTHON):
        return section
    if isinstance(kind, str):
        try:
            reference, (kind, source_hash) = kind, load_plugin(kind)
        except InputError as error:
            raise InputError(f"{key}={kind}: {error}") from error.__cause__
    else:
        reference, source_hash = describe_object(kind)
    if not isinstance(kind, type):
        raise InputError(f"{key}={reference} is not a class.")
    entry = _Named(key, kind, {"name": section["name"], FROM: reference, HASH: source_hash})
    _named[:] = [entry, *(other for other in _named if other != entry)]
    return section | entry.section


def find(key: str, section: dict[str, Any]) -> type:
    """Return a section's class: the very one, or else the latest of its name, with a warning."""
    namesakes = [one for one in _named if (one.key, one.section["name"]) == (key, section["name"])]
    if not namesakes:
        raise needs_code((key, str(section[FROM])))
    for one in sorted(namesakes, key=lambda one: one.section[FROM] != section[FROM]):
        if one.section[HASH] == section.get(HASH, one.section[HASH]):
            return one.kind
    if (change := f"{section[HASH]} {namesakes[0].section[HASH]}") not in _warned:
        _warned.add(change)
        logging.getLogger("evo").warning(
            f"{key}={namesakes[0].section[FROM]} is not the code that this was saved with, "
            "so results may differ."
        )
    return namesakes[0].kind


def section_of(kind: type) -> dict[str, str] | None:
    """Return the keys that stand for a class, if it was admitted."""
    return next((one.section for one in _named if one.kind is kind), None)


def reference_of(section: dict[str, Any]) -> str:
    """Return the words that named a section's code."""
    return str(section.get(FROM, section["name"]))


def base_name(key: str, section: dict[str, Any]) -> str | None:
    """Return the name of our part that a section's class is a subclass of, if it is known."""
    kinds = [one.kind for one in _named if (one.key, one.section["name"]) == (key, section["name"])]
    bases = [base for kind in kinds[:1] for base in kind.__mro__ if is_own(base)]
    return getattr(bases[0], "name", None) if bases else None


def admitted(key: str) -> list[Any]:
    """Return the classes that were named for a key, the latest last."""
    return [one.kind for one in reversed(_named) if one.key == key]


def require_typed(key: str, value: str) -> None:
    """Refuse a setting that imports a module, unless the user gave that very value."""
    if (key, value) not in _typed:
        raise needs_code((key, value))
    _importing.add((key, value))


def imports(key: str, value: object) -> bool:
    """Whether this setting has been let import a module."""
    return isinstance(value, str) and (key, value) in _importing


def unnamed(tree: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the key and the reference of each section whose code has not been named."""
    known = [(one.key, one.section["name"]) for one in _named]
    return [
        (key, str(section[FROM]))
        for key, section in tree.items()
        if isinstance(section, dict) and FROM in section and (key, section.get("name")) not in known
    ]


def needs_code(*missing: tuple[str, str]) -> NeedsCodeError:
    """Return the error for keys whose references the user must give again."""
    words = " ".join(f"{key}={shlex.quote(reference)}" for key, reference in missing)
    remedy = f"If you trust it, add {words} to the command."
    if IN_PYTHON in words:
        objects = ", ".join(f"{key}={name.removeprefix(IN_PYTHON)}" for key, name in missing)
        files = " ".join(f"{k}={name.replace(IN_PYTHON, 'FILE.py:')}" for k, name in missing)
        remedy = f"In Python, pass it again, as {objects}. For a command, put it in a file, "
        remedy += f"and add {files}."
    return NeedsCodeError(f"It needs code from outside this project. {remedy}")


def forget() -> None:
    """Be as a new process is."""
    for known in (_named, _typed, _importing, _warned):
        known.clear()
