"""Checks each index of a user's kernel, as Numba turns the kernel into LLVM code.

Numba's own `boundscheck` names neither the line nor the index, and misses `array.flat[i]`.
"""

import functools
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, ir, lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.cpython import slicing

from games.jit.bytecode import renamed
from games.jit.errors import KernelIndexError
from games.jit.lines import line_ids

types: Any = numba.types


class _CheckingLower(lowering.Lower):  # type: ignore[misc]
    """Writes a check before each instruction that reads or writes an item."""

    _line = 0
    """The id of the line that is being compiled. What Numba has pasted in belongs to that line."""

    @functools.cached_property
    def _line_ids(self) -> dict[int, int]:
        return line_ids(self.func_ir.func_id.code)

    def lower_inst(self, inst: Any) -> None:
        if inst.loc.filename == self.func_ir.func_id.code.co_filename:
            self._line = self._line_ids.get(inst.loc.line, self._line)
        container, index = _container_and_index(inst)
        if index is not None:
            self._check(container, index)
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

    def _check(self, container: Any, index: Any) -> None:
        kind, index_kind = (_without_none(self.typeof(one.name)) for one in (container, index))
        if isinstance(kind, types.Array):
            array = self.context.make_array(kind)(self.context, self.builder, self._load(container))
            shape = cgutils.unpack_tuple(self.builder, array.shape)
            for axis, item, item_kind in self._by_axis(self._load(index), index_kind, kind.ndim):
                self._check_item(item, item_kind, axis, shape[axis])
        elif isinstance(kind, _SEQUENCES) and isinstance(index_kind, _WHOLE_NUMBERS):
            size = self._call(_length, (kind,), self._load(container))
            if isinstance(kind, types.NumpyFlatType):  # Numba does not count these from the end.
                self._check_range(self._cast(self._load(index), index_kind), 0, size, wraps=False)
            else:
                self._check_item(self._load(index), index_kind, 0, size)

    def _by_axis(self, index: Any, kind: Any, axes: int) -> Iterator[tuple[int, Any, Any]]:
        """Yield the axis, the value and the type of each part of an array's index."""
        is_tuple = isinstance(kind, types.BaseTuple)
        kinds = list(kind) if is_tuple else [kind]
        items = cgutils.unpack_tuple(self.builder, index, len(kinds)) if is_tuple else [index]
        taken = [_axes_taken(one) for one in kinds]
        axis = 0
        for item, item_kind, count in zip(items, kinds, taken, strict=True):
            if count == 1:
                yield axis, item, item_kind
            axis += axes - sum(taken) if item_kind == types.ellipsis else count

    def _check_item(self, item: Any, kind: Any, axis: int, size: Any) -> None:
        if isinstance(kind, _WHOLE_NUMBERS):
            is_signed = getattr(kind, "signed", True)
            self._check_range(self._cast(item, kind), axis, size, wraps=is_signed)
        elif isinstance(kind, types.Array):
            find = _last_of_mask if kind.dtype == types.boolean else _first_outside
            worst = self._call(find, (kind, types.intp), item, size)
            count = self.context.make_array(kind)(self.context, self.builder, item).nitems
            with self.builder.if_then(cgutils.is_true(self.builder, count)):
                self._check_range(worst, axis, size, wraps=True)

    def _check_range(self, index: Any, axis: int, size: Any, wraps: bool) -> None:
        """Raise unless 0 ≤ index < size. One that `wraps` may count from the end, as in Python."""
        builder = self.builder
        place = slicing.fix_index(builder, index, size) if wraps else index
        with builder.if_then(builder.icmp_unsigned(">=", place, size), likely=False):
            if getattr(builder, "_in_try_block", None):
                self.call_conv.return_user_exc(builder, IndexError)
            else:
                arguments = (size.type(self._line), index, size.type(axis), size)
                self._call(_raise_index_error, (types.intp,) * 4, *arguments)
                builder.unreachable()

    def _load(self, variable: Any) -> Any:
        kind = self.typeof(variable.name)
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, kind, _without_none(kind))

    def _cast(self, index: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, index, kind, types.intp)

    def _call(self, function: Any, kinds: tuple[Any, ...], *arguments: Any) -> Any:
        kind = numba.typeof(_compiled(function))
        signature = kind.get_call_type(self.context.typing_context, kinds, {})
        return self.context.get_function(kind, signature)(self.builder, arguments)


@register_pass(mutates_CFG=True, analysis_only=False)
class CheckedLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "evo_checked_lowering"

    @property
    def lowering_class(self) -> Any:
        return _CheckingLower


_WHOLE_NUMBERS = (types.Integer, types.IntEnumMember)
_SEQUENCES = (
    types.Bytes,
    types.UniTuple,
    types.NamedUniTuple,
    types.List,
    types.ListType,
    types.NumpyFlatType,
)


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


def _without_none(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def _axes_taken(kind: Any) -> int:
    """Return how many of an array's axes one part of an index stands for."""
    if isinstance(kind, types.Array) and kind.dtype == types.boolean:
        return int(kind.ndim)
    return 0 if kind in (types.ellipsis, types.none) else 1


@functools.cache
def _compiled(function: Any) -> Any:
    return numba.njit(renamed(function, __name__), no_cpython_wrapper=True, no_cfunc_wrapper=True)


# The rest is compiled into the kernels.


def _length(items: Any) -> int:
    return len(items)


def _last_of_mask(mask: Any, size: int) -> int:
    return len(mask) - 1


def _first_outside(indices: Any, size: int) -> int:
    for index in indices.flat:
        if not -size <= index < size:
            return np.intp(index)  # type: ignore[return-value]
    return 0


def _raise_index_error(line: int, index: int, axis: int, size: int) -> None:
    raise KernelIndexError(line, index, axis, size)
