"""A hash of all that goes into a kernel's machine code, under which that code is cached.

Numba freezes every global value that a function reads, and compiles in every function that it
calls. Its own cache notices neither. So the hash follows the calls, and covers the bytecode and the
values. It does not depend on file names, on comments, or on code that the kernel never reaches.
"""

import dis
import enum
import functools
import inspect
import sys
import types
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from games.jit.bytecode import global_paths, names_of
from games.jit.hashing import digest, is_own, sources_beside
from games.jit.lines import register

# Numba brings its own code for these. Their versions are part of the cache's key.
_LIBRARIES = ("builtins", "cmath", "math", "numba", "numpy", "operator", "_operator", "random")
_PLAIN_VALUES = (types.NoneType, types.EllipsisType, int, float, complex, str, bytes, slice)


class _Summary(NamedTuple):
    """One function, without the insides of those that it calls."""

    text: str
    callees: list[Any]
    names: tuple[str, ...]
    """The global names and the attributes that it mentions."""


class _UnknownValueError(Exception):
    """A function uses something in which a change could go unseen."""


_first_summaries: weakref.WeakKeyDictionary[Any, _Summary | None] = weakref.WeakKeyDictionary()


def kernel_hash(kernel: Any) -> str | None:
    """Return the hash of a kernel, or None if it cannot be cached safely.

    Each function counts as it was when it was first seen, which is before it is first compiled.
    """
    return _hash(kernel, _first_summary)


def is_unchanged(kernel: Any) -> bool:
    """Return whether no value that a kernel reads has changed since it was first seen."""
    return _hash(kernel, _read) == kernel_hash(kernel)


def names_in(kernel: Any) -> set[str] | None:
    """Return the global names and attributes in a kernel and all that it calls, if known."""
    summaries = _read_all(kernel, _first_summary)
    if summaries is None:
        return None
    return {name for summary in summaries.values() for name in summary.names}


def _hash(kernel: Any, read: Callable[[Any], _Summary | None]) -> str | None:
    summaries = _read_all(kernel, read)
    if summaries is None:
        return None
    numbers = {function: number for number, function in enumerate(summaries)}
    lines = [
        f"{summary.text} calls {[numbers[callee] for callee in summary.callees]}"
        for summary in summaries.values()
    ]
    return digest("\n".join(lines), 32)


def _read_all(kernel: Any, read: Callable[[Any], _Summary | None]) -> dict[Any, _Summary] | None:
    """Read a kernel and all that it calls. Return None if one of them cannot be read."""
    summaries = {}
    waiting = [kernel]
    while waiting:
        function = waiting.pop()
        if function not in summaries:
            summary = read(function)
            if summary is None:
                return None
            summaries[function] = summary
            waiting += summary.callees
    return summaries


def _first_summary(compiled: Any) -> _Summary | None:
    if compiled not in _first_summaries:
        # A `numba.njit` function that has run already may hold values that have changed since.
        has_run = bool(getattr(compiled, "overloads", None))
        _first_summaries[compiled] = None if has_run else _read(compiled)
    return _first_summaries[compiled]


def _read(compiled: Any) -> _Summary | None:
    """Read a kernel or a `numba.njit` function. Both have `py_func` and `targetoptions`."""
    function = compiled.py_func
    callees: list[Any] = []
    try:
        contents = (
            function.__code__,
            function.__defaults__,
            tuple(cell.cell_contents for cell in function.__closure__ or ()),
            tuple(_look_up(path, function) for path in global_paths(function.__code__)),
        )
        options = (sorted(compiled.targetoptions.items()), getattr(compiled, "locals", {}))
        # A user's function is compiled with our checks, which hold the ids of its lines.
        is_trusted = getattr(compiled, "is_trusted", False)
        checks = "" if is_trusted else f"{register(function.__code__)} {_checks_hash()}"
        text = digest(f"{options} {checks} {_describe(contents, callees)}", 32)
        return _Summary(text, callees, _names_and_products(function.__code__))
    except (_UnknownValueError, KeyError, AttributeError):  # Numba will name what is missing.
        return None


@functools.cache
def _checks_hash() -> str:
    names = ("checks.py", "index_checks.py", "lines.py", "numba_internals.py")
    return digest(b"".join(Path(__file__).with_name(name).read_bytes() for name in names))


def _names_and_products(code: types.CodeType) -> tuple[str, ...]:
    """Return the names that `code` mentions. The operator @ counts as "dot"."""
    has_product = any(instruction.argrepr == "@" for instruction in dis.get_instructions(code))
    return (*names_of(code), "dot") if has_product else tuple(names_of(code))


def _look_up(path: tuple[str, ...], function: Any) -> Any:
    """Return the value that a global name stands for, or the one that is taken from a module."""
    name, *attributes = path
    namespace = function.__globals__ if name in function.__globals__ else function.__builtins__
    value = namespace[name]
    for attribute in attributes:
        if inspect.ismodule(value) and not _is_library(value.__name__):
            value = getattr(value, attribute)
    return value


def _describe(value: Any, callees: list[Any]) -> str:
    """Return text that differs whenever the value does. Compiled functions go to `callees`."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        layout = f"{value.dtype!r} {value.shape} {value.strides}"
        return f"{type(value).__name__} {layout} {digest(value.tobytes(), 32)}"
    if isinstance(value, (*_PLAIN_VALUES, np.dtype, enum.Enum)):
        return repr(value)
    if isinstance(value, tuple):
        items = [_describe(item, callees) for item in value]
        return f"{getattr(value, '_fields', ())} {items}"
    if isinstance(value, frozenset):
        return f"set {sorted(_describe(item, callees) for item in value)}"
    if isinstance(value, types.CodeType):
        body = (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        return f"code {value.co_argcount} {_describe(body, callees)}"
    if inspect.ismodule(value) and _is_library(value.__name__):
        return value.__name__
    if hasattr(value, "py_func") and hasattr(value, "targetoptions"):
        callees.append(value)
        return "callee"
    return _describe_definition(value, callees)


def _describe_definition(value: Any, callees: list[Any]) -> str:
    """Describe a class, or a function that is not compiled from its own bytecode."""
    module = getattr(value, "__module__", None) or ""
    if isinstance(value, enum.EnumType):
        return repr(list(value.__members__.items()))
    if isinstance(value, type) and hasattr(value, "_fields"):
        kernels = tuple(item for item in vars(value).values() if hasattr(item, "py_func"))
        contents = (value._fields, value.__new__.__defaults__, kernels)
        methods = sources_beside(module) if is_own(value) else ""
        return f"named tuple {_describe(contents, callees)} {methods}"
    if callable(value) and is_own(value):  # An intrinsic, which writes machine code by hand.
        return f"{value.__name__} {sources_beside(module)}"
    if isinstance(value, np.ufunc) and vars(np).get(value.__name__) is value:
        return repr(value)
    if "numba" in sys.modules and isinstance(value, sys.modules["numba"].types.Type):
        return repr(value)
    if (inspect.isroutine(value) or isinstance(value, type)) and _is_library(module):
        return f"{module}.{value.__qualname__}"
    raise _UnknownValueError


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
