"""How users' kernels are compiled: each index is checked, and global random generators are refused.

The same goes for the `numba.njit` functions that they call.
"""

import inspect
import random
import weakref
from typing import Any

import numba
import numpy as np
from numba.core import compiler, ir, ir_utils, typed_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry
from numba.core.untyped_passes import InlineClosureLikes

from games.jit.bytecode import renamed
from games.jit.errors import global_generator, is_users_file, unchecked_callee
from games.jit.index_checks import CheckedLowering

_checked_helpers: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def with_checks(function: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Prepare a copy of a user's function, and return its options for `numba.jit`."""
    function.__defaults__ = tuple(map(_checked, function.__defaults__ or ())) or None
    is_checked = options.get("boundscheck") is not False
    pipeline = _CheckingCompiler if is_checked else _Compiler
    return options | {"boundscheck": False, "pipeline_class": pipeline}


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's usual compiler, which also inspects what a function calls."""

    @property
    def inspection(self) -> Any:
        return _InspectCallees

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(self.inspection, InlineClosureLikes)
        pipeline.finalize()
        return [pipeline]


class _CheckingCompiler(_Compiler):
    """The same, with a check of each index."""

    @property
    def inspection(self) -> Any:
        return _RequireCheckedCallees

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (CheckedLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


@register_pass(mutates_CFG=False, analysis_only=False)
class _InspectCallees(FunctionPass):  # type: ignore[misc]
    """Refuses `np.random` and `random`, and swaps each `numba.njit` function for a checked copy."""

    _name = "evo_inspect_callees"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        for block in function.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value, place = _global_value(function, assignment.value), assignment.loc
                self._require_allowed(value, place.filename, place.line)
                if (checked := _checked(value)) is not value:
                    assignment.value = ir.Global(assignment.target.name, checked, place)
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True

    def _require_allowed(self, value: Any, file: str, line: int) -> None:
        if name := _name_in_global_generator(value):
            raise global_generator(name, file, line)


@register_pass(mutates_CFG=False, analysis_only=False)
class _RequireCheckedCallees(_InspectCallees):
    """Also refuses a user's compiled code of which we can make no checked copy."""

    _name = "evo_require_checked_callees"

    def _require_allowed(self, value: Any, file: str, line: int) -> None:
        super()._require_allowed(value, file, line)
        for item in value if isinstance(value, tuple) else ():
            if hasattr(item, "py_func"):  # Numba would call it in a way that loses its errors.
                raise unchecked_callee(item.py_func.__name__, file, line)
        has_own_overload = _overloads_of(value) and not _is_jitable(value)
        if has_own_overload or type(value).__name__ in (
            "JitClassType",
            "DUFunc",
            "GUFunc",
            "CFunc",
        ):
            raise unchecked_callee(value.__name__, file, line)


def _overloads_of(value: Any) -> list[Any]:
    """Return the functions by which Numba has been taught a plain function of the user's."""
    if not inspect.isfunction(value) or not is_users_file(value.__code__.co_filename):
        return []
    templates = [one for one in builtin_registry.functions if one.key is value]
    return [getattr(template, "_overload_func", None) for template in templates]


def _is_jitable(value: Any) -> bool:
    names = [getattr(overload, "__qualname__", "") for overload in _overloads_of(value)]
    return any(name.startswith("register_jitable") for name in names)


def _checked(value: Any) -> Any:
    """Return a checked copy of one of Numba's functions, and any other value as it is."""
    return _checked_copy(value) if isinstance(value, Dispatcher) or _is_jitable(value) else value


def _global_value(function: Any, expression: Any) -> Any:
    """Return what a global name, or an attribute of a module, stands for. Otherwise None."""
    if isinstance(expression, ir.Global | ir.FreeVar):
        return expression.value
    if isinstance(expression, ir.Expr) and expression.op == "getattr":
        definition = ir_utils.guard(ir_utils.get_definition, function, expression.value)
        owner = _global_value(function, definition)
        return getattr(owner, expression.attr, None) if inspect.ismodule(owner) else None
    return None


def _name_in_global_generator(value: Any) -> str | None:
    name = getattr(value, "__name__", "") if callable(value) else ""
    for prefix, module in (("np.random", np.random), ("random", random)):
        if name and getattr(module, name, None) is value:
            return f"{prefix}.{name}"
    return None


def _checked_copy(helper: Any) -> Any:
    """Return one of Numba's functions with our checks. The user's own stays as it is."""
    if helper not in _checked_helpers:
        given: Any = helper if isinstance(helper, Dispatcher) else numba.njit(helper)
        options = given.targetoptions | {"inline": "never", "parallel": False}
        function = renamed(given.py_func, __name__)
        copy = numba.jit(locals=given.locals, **with_checks(function, options))(function)
        _checked_helpers[helper] = copy
        if not given._can_compile:  # It was given its signatures.
            for signature in given.nopython_signatures:
                copy.compile(signature)
            copy.disable_compile()
    return _checked_helpers[helper]
