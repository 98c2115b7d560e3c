"""Reads from a function's bytecode which global names it uses, and copies it for Numba."""

import dis
import secrets
import types
from collections.abc import Iterator
from typing import Any

_LOADS_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_LOADS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")


def global_paths(code: types.CodeType) -> list[tuple[str, ...]]:
    """Return each global name that `code` reads, with the attributes that it takes from it.

    `rules.SIZE + state.steps` gives `[("rules", "SIZE")]` if `state` is an argument. Functions
    that are defined inside `code` count too.
    """
    return list(dict.fromkeys(_paths_in(code)))


def names_of(code: types.CodeType) -> list[str]:
    """Return every global name and attribute that `code` mentions, in inner functions too."""
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return [*code.co_names, *(name for function in inner for name in names_of(function))]


def _paths_in(code: types.CodeType) -> Iterator[tuple[str, ...]]:
    path: tuple[str, ...] = ()
    for instruction in dis.get_instructions(code):
        if instruction.opname == "EXTENDED_ARG":
            continue
        if path and instruction.opname in _LOADS_ATTRIBUTE and not instruction.is_jump_target:
            path += (instruction.argval,)
            continue
        if path:
            yield path
        path = (instruction.argval,) if instruction.opname in _LOADS_GLOBAL else ()
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _paths_in(constant)


def renamed(function: Any, module: str) -> types.FunctionType:
    """Return a copy of a function for Numba to compile, in a `module` that every process has.

    Machine code is found by name, also when another process has compiled it, so the name is unique.
    """
    copy = types.FunctionType(
        function.__code__,
        function.__globals__,
        argdefs=function.__defaults__,
        closure=function.__closure__,
    )
    copy.__qualname__ = f"{function.__name__}_{secrets.token_hex(6)}"
    copy.__module__ = module
    return copy
