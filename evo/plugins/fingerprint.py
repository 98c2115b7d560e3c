"""The fingerprint of a user's function or class, by which a later edit is noticed.

It is `code_hash`, and for `file.py:name` also a dot and a hash of the files' text. Code counts as
the same if either matches. The text covers values that differ at each import.

Code may keep a count or a log in a global. That is no edit, so what changes while we run the code
leaves its fingerprint alone.
"""

import contextlib
import contextvars
import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

from evo.plugins.code_hash import code_hash
from evo.plugins.files import load_plugin

IN_PYTHON = "<python>:"
"""Starts the recorded name of code that was passed as an object."""

_METHOD = "ast-"
_MOST_FOLLOWED = 8


@dataclasses.dataclass
class _Followed:
    code: Any
    fingerprint: str
    latest_hash: str
    """Its hash when we last looked. If that has changed since, the user has edited it."""


_followed: dict[tuple[int, int], _Followed] = {}
_is_planning = contextvars.ContextVar("is_planning", default=False)


def fingerprint_of(code: Any) -> str:
    """Return the fingerprint of a function, a class, or any value that holds such."""
    # A bound method is a new object each time that it is written.
    key = (id(code.__self__), id(code.__func__)) if inspect.ismethod(code) else (id(code), 0)
    known = _followed.get(key)
    if known is None or not _is_planning.get():
        now = code_hash(code)
        if known is None or known.latest_hash != now:
            known = _followed[key] = _Followed(code, _METHOD + now, now)
    return known.fingerprint


@contextlib.contextmanager
def running_users_code() -> Iterator[None]:
    """What the users' code changes in its own variables, within the block, is no edit."""
    for number, (key, one) in enumerate(reversed(list(_followed.items()))):
        if number >= _MOST_FOLLOWED or code_hash(one.code) != one.latest_hash:
            _followed.pop(key, None)
    try:
        yield
    finally:
        for one in list(_followed.values()):
            one.latest_hash = code_hash(one.code)


@contextlib.contextmanager
def planning() -> Iterator[None]:
    """Within the block an object keeps one fingerprint, though planning a run tries it out."""
    with running_users_code():
        token = _is_planning.set(True)
        try:
            yield
        finally:
            _is_planning.reset(token)


def describe_object(code: Any) -> tuple[str, str]:
    """Return a name and a fingerprint for a function or a class."""
    return IN_PYTHON + getattr(code, "__name__", type(code).__name__), fingerprint_of(code)


def load_code(reference: str) -> tuple[Any, str]:
    """Run the file of `file.py:name`. Return the object, and its fingerprint."""
    code, text_hash = load_plugin(reference)
    return code, f"{_METHOD}{code_hash(code)}.{text_hash}"


def short_form(fingerprint: str, digits: int) -> str:
    """Return the first digits of a fingerprint, to tell versions of a function apart."""
    return fingerprint.removeprefix(_METHOD)[:digits]


def same_code(one: object, other: object) -> bool:
    """Return whether two fingerprints are known to stand for the same code."""
    return not set(str(one).split(".")).isdisjoint(str(other).split("."))


def is_edited(saved: object, now: object) -> bool:
    """Return whether code is known to have changed. Hashes by another method tell nothing."""
    return (_METHOD in str(saved)) == (_METHOD in str(now)) and not same_code(saved, now)
