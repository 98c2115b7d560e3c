"""The hash that format 1 saved for a function or a class that was passed as an object.

It also changes with things that do not matter, so `fingerprint` leads with another. This one is how
runs that were saved with it are recognised, and so it must never change.
"""

import functools
import inspect
import re
import types
from collections.abc import Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from evo.plugins.files import is_installed, is_users_file
from games.bytecode import names_of
from games.hashing import digest
from games.kernel import Kernel

_MADE_BY_DATACLASS = ("__init__", "__repr__", "__eq__", "__replace__")
_MOST_REPEATS = 200_000
_MOST_CHARACTERS = 50_000_000


class _Visits:
    """Counts the work, which can grow without end.

    Linked objects are described again for each path among them, and each level of nesting doubles
    the backslashes in the text.
    """

    def __init__(self) -> None:
        self._values: dict[int, Any] = {}
        self._repeats = 0
        self._characters = 0

    def add(self, value: Any) -> None:
        """Note a value. Raise OverflowError if too many have come up again."""
        self._repeats += id(value) in self._values
        self._values[id(value)] = value
        if self._repeats > _MOST_REPEATS:
            raise OverflowError

    def add_text(self, text: str) -> None:
        """Note a value's description. Raise OverflowError if all of them are too long."""
        self._characters += len(text)
        if self._characters > _MOST_CHARACTERS:
            raise OverflowError


def first_hash(code: Any) -> str | None:
    """Return the hash of a function or a class, or None if it is too tangled to have one."""
    try:
        return digest(_fingerprint(code, {}, _Visits()))
    except (OverflowError, RecursionError, ValueError):
        return None


def _fingerprint(value: Any, seen: dict[int, Any], visits: _Visits) -> str:
    """Describe code by itself, and by the values and the user's other code that it uses."""
    if isinstance(value, Number | str | bytes | np.dtype | None):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype} {value.shape} {digest(value.tobytes(), 64)}"
    if id(value) in seen:
        return "seen"
    visits.add(value)
    seen = {**seen, id(value): value}
    described = [_fingerprint(part, seen, visits) for part in _parts(value)]
    is_named = inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value)
    name = getattr(value, "__name__", "") if is_named else type(value).__name__
    text = f"{name} {sorted(described) if isinstance(value, Set) else described}"
    visits.add_text(text)
    return text


def _parts(value: Any) -> list[Any]:
    match value:
        case Mapping():
            return list(value.items())
        case list() | tuple() | Set():
            return list(value)
        case types.CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case types.MethodType():
            return [value.__func__, value.__self__]
        case Kernel() | staticmethod() | classmethod():
            return [vars(value).get("function") or value.__func__]  # type: ignore[union-attr]
        case property():
            return [value.fget]
        case types.FunctionType() if not is_installed(value):
            used: dict[str, Any]
            used = {name: value.__globals__.get(name) for name in names_of(value.__code__)}
            used |= inspect.getclosurevars(value).nonlocals
            for module in filter(_is_users_module, list(used.values())):
                used |= {
                    f"{module.__name__}.{n}": vars(module).get(n) for n in names_of(value.__code__)
                }
            return [value.__code__, used, value.__defaults__, value.__kwdefaults__]
        case type() if not is_installed(value):
            return [*value.__bases__, {k: v for k, v in vars(value).items() if _is_written(k, v)}]
    if not inspect.ismodule(value) and not is_installed(type(value)):
        return [getattr(value, "__dict__", None), type(value)]
    is_array = hasattr(type(value), "__array__") and not isinstance(value, np.ndarray)
    if is_array or inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value):
        return [np.asarray(value)] if is_array else []
    return [re.sub(r" at 0x\w+", "", repr(value))]  # A path, a range, a date and their like


def _is_users_module(value: Any) -> bool:
    return inspect.ismodule(value) and is_users_file(getattr(value, "__file__", None) or "<frozen")


def _is_written(name: str, value: Any) -> bool:
    """Return whether a class's attribute is its author's, and not Python's own bookkeeping."""
    if name in _MADE_BY_DATACLASS and inspect.isfunction(value):
        return not inspect.unwrap(value).__code__.co_filename.startswith("<string>")
    return inspect.isfunction(value) or not name.startswith(("__", "_abc"))
