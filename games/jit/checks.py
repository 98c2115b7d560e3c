"""How users' kernels are compiled: each index is checked, and global random generators are refused.

The same goes for the `numba.njit` functions that they call.
"""

import inspect
import random
import weakref
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from games.jit.bytecode import renamed
from games.jit.errors import global_generator, is_users_file, unchecked_callee
from games.jit.index_checks import CheckingLower
from games.jit.numba_internals import compiler_with, fixed_signatures, overloads

_UNCHECKABLE = ("JitClassType", "DUFunc", "GUFunc", "CFunc")
_checked_helpers: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def with_checks(function: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Prepare a copy of a user's function, and return its options for `numba.jit`."""
    function.__defaults__ = tuple(map(_checked, function.__defaults__ or ())) or None
    is_checked = options.get("boundscheck") is not False
    pipeline = _CheckingCompiler if is_checked else _Compiler
    return options | {"boundscheck": False, "pipeline_class": pipeline}


def _checked_global(value: Any, file: str, line: int) -> Any:
    """Refuse `np.random` and `random`, and swap a `numba.njit` function for a checked copy."""
    name = getattr(value, "__name__", "") if callable(value) else ""
    for prefix, module in (("np.random", np.random), ("random", random)):
        if name and getattr(module, name, None) is value:
            raise global_generator(f"{prefix}.{name}", file, line)
    return _checked(value)


def _checked_global_or_refusal(value: Any, file: str, line: int) -> Any:
    """Also refuse a user's compiled code of which we can make no checked copy."""
    for item in value if isinstance(value, tuple) else ():
        if hasattr(item, "py_func"):  # Numba would call it in a way that loses its errors.
            raise unchecked_callee(item.py_func.__name__, file, line)
    has_own_overload = _overloads_of(value) and not _is_jitable(value)
    if has_own_overload or type(value).__name__ in _UNCHECKABLE:
        raise unchecked_callee(value.__name__, file, line)
    return _checked_global(value, file, line)


_Compiler = compiler_with(_checked_global)
_CheckingCompiler = compiler_with(_checked_global_or_refusal, CheckingLower)


def _overloads_of(value: Any) -> list[Any]:
    """Return the functions by which Numba has been taught a plain function of the user's."""
    is_users = inspect.isfunction(value) and is_users_file(value.__code__.co_filename)
    return overloads(of=value) if is_users else []


def _is_jitable(value: Any) -> bool:
    names = [getattr(overload, "__qualname__", "") for overload in _overloads_of(value)]
    return any(name.startswith("register_jitable") for name in names)


def _checked(value: Any) -> Any:
    """Return a checked copy of a function that Numba compiles, and any other value as it is."""
    if not (is_jitted(value) or _is_jitable(value)):
        return value
    if value not in _checked_helpers:
        given: Any = value if is_jitted(value) else numba.njit(value)
        options = given.targetoptions | {"inline": "never", "parallel": False}
        function = renamed(given.py_func, __name__)
        copy = numba.jit(locals=given.locals, **with_checks(function, options))(function)
        _checked_helpers[value] = copy
        if signatures := fixed_signatures(given):
            for signature in signatures:
                copy.compile(signature)
            copy.disable_compile()
    return _checked_helpers[value]
