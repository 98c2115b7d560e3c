"""The fingerprint of a user's function or class, by which a later edit is noticed.

It is two hashes with a dot between them, and code counts as the same if either matches:

1. Its meaning, which `meaning` works out. Comments, names of files and unused code do not count.
2. For `file.py:name`, the text of the files. That holds across versions of Python, and for code
   whose global values change as it runs. For an object, it is `first_hash`.

Format 1 first saved the second hash alone.
"""

from typing import Any

from evo.plugins.files import load_plugin
from evo.plugins.first_hash import first_hash
from evo.plugins.meaning import meaning_hash

IN_PYTHON = "<python>:"
"""Starts the recorded name of code that was passed as an object."""


def describe_object(code: Any) -> tuple[str, str]:
    """Return a name and a fingerprint for a function or a class."""
    name = getattr(code, "__name__", type(code).__name__)
    return IN_PYTHON + name, f"{meaning_hash(code)}.{first_hash(code)}"


def load_code(reference: str) -> tuple[Any, str]:
    """Run the file of `file.py:name`. Return the object, and its fingerprint."""
    code, text_hash = load_plugin(reference)
    return code, f"{meaning_hash(code)}.{text_hash}"


def same_code(one: object, other: object) -> bool:
    """Return whether two fingerprints stand for the same code."""
    return not set(str(one).split(".")).isdisjoint(str(other).split("."))
