"""Every private name of Numba's that this project uses. Check it before raising the cap on Numba.

The exceptions are `allocations.py`, and `Kernel._numba_type_`, which must exist before Numba does.
"""

import inspect
import pickle
from collections.abc import Callable
from typing import Any

from numba.core import cgutils, compiler, ir, ir_utils, lowering, serialize, typed_passes
from numba.core.caching import NullCache
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.runtime import rtsys
from numba.core.typing.templates import builtin_registry
from numba.core.untyped_passes import InlineClosureLikes

__all__ = ["cgutils"]  # Its helpers write LLVM code, in intrinsics too.

REFERENCE_COUNTS = "_nrt"
"""An option of `numba.jit`. If it is left out, a function takes that of its first caller."""
RECURSIVE_CALL = ".numba.unresolved"
"""How the name starts of the LLVM variable through which a function calls itself."""


def array_fields(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """Return the LLVM values of an array: its `data`, `shape`, `strides`, `nitems`, `itemsize`."""
    return context.make_array(kind)(context, builder, array)


def new_view(context: Any, builder: Any, kind: Any, **fields: Any) -> Any:
    """Return an array that owns nothing, from its `data`, `shape`, `strides` and `itemsize`."""
    from numba.np.arrayobj import populate_array  # It is slow to load, and cached code needs none.

    view = context.make_array(kind)(context, builder)
    populate_array(view, meminfo=None, **fields)
    return view._getvalue()


def overloads(of: Any = None) -> list[Any]:
    """Return the functions marked with `@overload` and its like: all, or those `of` a function."""
    templates = [*builtin_registry.functions, *builtin_registry.attributes]
    wanted = [one for one in templates if of is None or one.key is of]
    return [getattr(template, "_overload_func", None) for template in wanted]


def fixed_signatures(dispatcher: Any) -> list[Any]:
    """Return the signatures that a function is limited to. Most have none."""
    return [] if dispatcher._can_compile else dispatcher.nopython_signatures


# The cache.


def set_cache(dispatcher: Any, files: Any) -> None:
    """Keep a dispatcher's machine code in `files`, a `KernelCache`."""

    class Cache(NullCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            try:
                saved = pickle.loads(files.load(signature, context.codegen().magic_tuple()))
                rtsys.initialize(context)
                result = compiler.CompileResult._rebuild(context, *saved)
            except Exception:  # The file is missing or damaged, or names a class that is gone.
                return None
            return result if result.signature.args == tuple(signature) else None

        def save_overload(self, signature: Any, result: Any) -> None:
            if _holds_addresses(result):
                return
            try:
                data = serialize.dumps(result._reduce())
            except (RuntimeError, TypeError, pickle.PickleError):
                return
            files.save(signature, result.target_context.codegen().magic_tuple(), data)

    dispatcher._cache = Cache()


def _holds_addresses(result: Any) -> bool:
    """Return whether compiled code points to something that only this process has.

    That may be a global array of over 1 MB, or a function that it calls by recursion.
    """
    variables = result.library._final_module.global_variables
    is_recursive = any(variable.name.startswith(RECURSIVE_CALL) for variable in variables)
    return bool(is_recursive or result.library.has_dynamic_globals or result.lifted)


# The compiler.


def compiler_with(replace: Callable[[Any, str, int], Any], lower: type | None = None) -> type:
    """Return Numba's usual compiler with two changes, for the option `pipeline_class`.

    Args:
        replace: Gets each global value that a function reads, with its file and line. It returns
            the value to compile in, or raises.
        lower: A subclass of `IndexLower`, to write the LLVM code.
    """

    @register_pass(mutates_CFG=False, analysis_only=False)
    class ReplaceGlobals(FunctionPass):  # type: ignore[misc]
        _name = f"evo{replace.__name__}"

        def __init__(self) -> None:
            super().__init__()

        def run_pass(self, state: Any) -> bool:
            function = state.func_ir
            for block in function.blocks.values():
                for assignment in block.find_insts(ir.Assign):
                    value, place = _global_value(function, assignment.value), assignment.loc
                    if (other := replace(value, place.filename, place.line)) is not value:
                        assignment.value = ir.Global(assignment.target.name, other, place)
            function._definitions = ir_utils.build_definitions(function.blocks)
            return True

    @register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
        _name = f"evo_lowering{replace.__name__}"
        lowering_class = lower or lowering.Lower

    class Compiler(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            pipeline.add_pass_after(ReplaceGlobals, InlineClosureLikes)
            pipeline.passes = [
                (Lowering if step is typed_passes.NativeLowering else step, description)
                for step, description in pipeline.passes
            ]
            pipeline.finalize()
            return [pipeline]

    return Compiler


def _global_value(function: Any, expression: Any) -> Any:
    """Return what a global name, or an attribute of a module, stands for. Otherwise None."""
    if isinstance(expression, ir.Global | ir.FreeVar):
        return expression.value
    if isinstance(expression, ir.Expr) and expression.op == "getattr":
        definition = ir_utils.guard(ir_utils.get_definition, function, expression.value)
        owner = _global_value(function, definition)
        return getattr(owner, expression.attr, None) if inspect.ismodule(owner) else None
    return None


class IndexLower(lowering.Lower):  # type: ignore[misc]
    """Writes a function's LLVM code, and calls `check` before each `container[index]`."""

    line = 0
    """The line that is being compiled. What Numba has inlined belongs to the line of its call."""

    @property
    def code(self) -> Any:
        """The code object of the function."""
        return self.func_ir.func_id.code

    @property
    def is_in_try_block(self) -> bool:
        """Whether the function may catch an error that is raised here."""
        return bool(getattr(self.builder, "_in_try_block", None))

    def check(self, container: Any, index: Any) -> None:
        """Write the check, given the two variables."""
        raise NotImplementedError

    def lower_inst(self, inst: Any) -> None:
        if inst.loc.filename == self.code.co_filename:
            self.line = inst.loc.line or self.line
        container, index = _container_and_index(inst)
        if index is not None:
            self.check(container, index)
        super().lower_inst(inst)

    def post_lower(self) -> None:
        """Mark each way out with a callee's error as a `raise`.

        Otherwise Numba would count references to an array at each access, which halves the speed.
        """
        mark = self.module.add_metadata([cgutils.true_bit])
        error_slot = self.function.args[1]
        for block in self.function.blocks:
            for instruction in block.instructions:
                if instruction.opname == "store" and instruction.operands[1] is error_slot:
                    instruction.set_metadata("numba_exception_output", mark)
        super().post_lower()


def _container_and_index(inst: Any) -> tuple[Any, Any]:
    """Return the variables of `container[index]`, if that is what an instruction reads or sets."""
    if isinstance(inst, ir.SetItem):
        return inst.target, inst.index
    if isinstance(inst, ir.StaticSetItem):
        return inst.target, inst.index_var
    operation = getattr(inst.value, "op", None) if isinstance(inst, ir.Assign) else None
    if operation == "getitem":
        return inst.value.value, inst.value.index
    if operation == "static_getitem":
        return inst.value.value, inst.value.index_var
    return None, None
