"""Counts what a kernel allocates as it runs, and finds the lines that do it.

It uses three private names of Numba's: the switch for its counters, the counters, and the types of
a compiled function's variables.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import ir
from numba.core.runtime import _nrt_python as runtime

from games.jit.errors import is_users_file

types: Any = numba.types

_CONTAINERS = (types.Array, types.List, types.Set, types.ListType, types.DictType)
_MAKING = ("arrayexpr", "binop", "unary", "build_list", "build_set", "build_map")
_VIEWS = {"asarray", "ravel", "reshape", "swapaxes", "transpose", "view"}


class Site(NamedTuple):
    """A line that allocates, in the function of this name."""

    file: str
    line: int
    function: str


@contextlib.contextmanager
def counting() -> Iterator[None]:
    """Have Numba count allocations, which slows each a little."""
    was_on = runtime.memsys_stats_enabled()
    runtime.memsys_enable_stats()
    try:
        yield
    finally:
        if not was_on:
            runtime.memsys_disable_stats()


def counted_call(kernel: Any, *arguments: Any) -> int:
    """Call a kernel while `counting`, and return how often it has allocated."""
    before = runtime.memsys_get_stats_alloc()
    kernel(*arguments)
    # Each array gets a wrapper, which only a call from Python needs.
    wrappers = sum(isinstance(one, np.ndarray) for one in arguments)
    return max(runtime.memsys_get_stats_alloc() - before - wrappers, 0)


def sites_in(kernel: Any, arguments: tuple[Any, ...]) -> list[Site]:
    """Return the lines that make an array or a list, in a kernel and in those that it calls.

    If none does, return those that hand an array to numpy, which may copy it inside.
    """
    dispatcher = kernel.dispatcher(for_python=False)
    dispatcher.compile(tuple(map(numba.typeof, arguments)))
    statements = list(_statements(dispatcher))
    making = {site for site, statement, kinds in statements if _makes(statement, kinds)}
    copying = {site for site, statement, kinds in statements if _may_copy(statement, kinds)}
    return sorted(making or copying)


def _statements(dispatcher: Any) -> Iterator[tuple[Site, Any, Any]]:
    """Yield each statement of a compiled function and of its callees, with the variables' types."""
    dispatchers = [dispatcher]
    for current in dispatchers:  # The list grows as callees are found.
        code = current.py_func.__code__
        for compiled in current.overloads.values() if is_users_file(code.co_filename) else ():
            typed = compiled.type_annotation
            kinds = typed.typemap.values()
            callees = {kind.dispatcher for kind in kinds if isinstance(kind, types.Dispatcher)}
            dispatchers += callees - set(dispatchers)
            for block in typed.blocks.values():
                for one in block.body:
                    if one.loc.filename == code.co_filename:
                        yield Site(code.co_filename, one.loc.line, code.co_name), one, typed.typemap


def _may_copy(statement: Any, typemap: Any) -> bool:
    """Return whether it fills a slice from an array, which may overlap, or calls numpy on one."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        return isinstance(typemap[statement.value.name], types.Array)
    value: Any = statement.value if isinstance(statement, ir.Assign) else None
    if getattr(value, "op", None) != "call":
        return False
    callee = typemap[value.func.name]
    if isinstance(callee, types.Dispatcher) or _name_of(callee) in (*_VIEWS, "len", "enumerate"):
        return False
    given = [getattr(callee, "this", None), *(typemap[one.name] for one in value.args)]
    return any(isinstance(kind, types.Array) for kind in given)


def _name_of(callee: Any) -> str:
    key = getattr(callee, "typing_key", "")
    key = key[-1] if isinstance(key, tuple) else key
    return str(getattr(key, "__name__", key)).rpartition(".")[2]


def _makes(statement: Any, typemap: Any) -> bool:
    """Return whether it makes a new array, list, set or dict."""
    if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)):
        return False
    value = statement.value
    if not isinstance(typemap[statement.target.name], _CONTAINERS):
        return False
    if value.op == "getitem":  # An array as the index makes a copy, and a slice only a view.
        index = typemap[value.index.name]
        parts = index if isinstance(index, types.BaseTuple) else [index]
        is_array = isinstance(typemap[value.value.name], types.Array)
        return is_array and any(isinstance(part, types.Array) for part in parts)
    if value.op == "call":
        callee = typemap[value.func.name]
        return not isinstance(callee, types.Dispatcher) and _name_of(callee) not in _VIEWS
    return value.op in _MAKING
