"""The fingerprint of a user's function or class, by which a later edit is noticed.

It is `code_hash`, and for `file.py:name` also a dot and a hash of the files' text. Code counts as
the same if either matches. The text covers values that differ at each import.
"""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

from evo.plugins.code_hash import code_hash
from evo.plugins.files import load_plugin

IN_PYTHON = "<python>:"
"""Starts the recorded name of code that was passed as an object."""

_METHOD = "ast-"
_remembered: contextvars.ContextVar[dict[int, tuple[Any, str]]] = contextvars.ContextVar("hashes")


def fingerprint_of(code: Any) -> str:
    """Return the fingerprint of a function, a class, or any value that holds such."""
    known = _remembered.get({})
    if id(code) not in known:
        known[id(code)] = (code, _METHOD + code_hash(code))
    return known[id(code)][1]


@contextlib.contextmanager
def fingerprints_remembered() -> Iterator[None]:
    """Within the block, an object keeps its first fingerprint, whatever calling it changes."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


def describe_object(code: Any) -> tuple[str, str]:
    """Return a name and a fingerprint for a function or a class."""
    return IN_PYTHON + getattr(code, "__name__", type(code).__name__), fingerprint_of(code)


def load_code(reference: str) -> tuple[Any, str]:
    """Run the file of `file.py:name`. Return the object, and its fingerprint."""
    code, text_hash = load_plugin(reference)
    return code, f"{fingerprint_of(code)}.{text_hash}"


def same_code(one: object, other: object) -> bool:
    """Return whether two fingerprints are known to stand for the same code."""
    return not set(str(one).split(".")).isdisjoint(str(other).split("."))


def is_edited(saved: object, now: object) -> bool:
    """Return whether code is known to have changed. Hashes by another method tell nothing."""
    return (_METHOD in str(saved)) == (_METHOD in str(now)) and not same_code(saved, now)
