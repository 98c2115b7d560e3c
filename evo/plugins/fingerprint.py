"""The fingerprint of a user's function or class, by which a later edit is noticed.

It is hashes with dots between them, and code counts as the same if one matches:

- Its meaning, which `meaning` works out. Comments, names of files and unused code do not count.
- For `file.py:name`, the text of the files. That holds across versions of Python, and for code
  whose global values change as it runs.
- For an object, `first_hash`, with a mark before it. That hash misses some edits, so it only
  matches one without the mark: format 1 first saved it so, and alone.
"""

from typing import Any

from evo.plugins.files import load_plugin
from evo.plugins.first_hash import first_hash
from evo.plugins.meaning import meaning_hash

IN_PYTHON = "<python>:"
"""Starts the recorded name of code that was passed as an object."""

_FIRST_HASH_MARK = "first-"


def describe_object(code: Any) -> tuple[str, str]:
    """Return a name and a fingerprint for a function or a class."""
    name = getattr(code, "__name__", type(code).__name__)
    fingerprint = meaning_hash(code)
    if first := first_hash(code):
        fingerprint += f".{_FIRST_HASH_MARK}{first}"
    return IN_PYTHON + name, fingerprint


def load_code(reference: str) -> tuple[Any, str]:
    """Run the file of `file.py:name`. Return the object, and its fingerprint."""
    code, text_hash = load_plugin(reference)
    return code, f"{meaning_hash(code)}.{text_hash}"


def same_code(one: object, other: object) -> bool:
    """Return whether two fingerprints stand for the same code."""
    return _has_hash_of(str(one), str(other)) or _has_hash_of(str(other), str(one))


def _has_hash_of(one: str, other: str) -> bool:
    """Return whether a hash of `one`, with or without the mark, is an unmarked hash of `other`."""
    hashes = {part.removeprefix(_FIRST_HASH_MARK) for part in one.split(".")}
    return not hashes.isdisjoint(other.split("."))
