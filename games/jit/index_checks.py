"""Checks each index of a user's kernel, as Numba turns the kernel into LLVM code.

Numba's own `boundscheck` names neither the line nor the index, and misses `array.flat[i]`.
"""

import functools
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from games.jit.bytecode import renamed
from games.jit.errors import KernelIndexError
from games.jit.lines import line_id
from games.jit.numba_internals import IndexLower, array_fields, cgutils

types: Any = numba.types


class CheckingLower(IndexLower):
    """Writes a check before each instruction that reads or writes an item."""

    def check(self, container: Any, index: Any) -> None:
        kind, index_kind = (_without_none(self.typeof(one.name)) for one in (container, index))
        if isinstance(kind, types.Array):
            array = array_fields(self.context, self.builder, kind, self._load(container))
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
            count = array_fields(self.context, self.builder, kind, item).nitems
            with self.builder.if_then(cgutils.is_true(self.builder, count)):
                self._check_range(worst, axis, size, wraps=True)

    def _check_range(self, index: Any, axis: int, size: Any, wraps: bool) -> None:
        """Raise unless 0 ≤ index < size. One that `wraps` may count from the end, as in Python."""
        builder = self.builder
        is_negative = builder.icmp_signed("<", index, index.type(0))
        place = builder.select(is_negative, builder.add(index, size), index) if wraps else index
        with builder.if_then(builder.icmp_unsigned(">=", place, size), likely=False):
            if self.is_in_try_block:
                self.call_conv.return_user_exc(builder, IndexError)
            else:
                line = line_id(self.code, self.line)
                arguments = (size.type(line), index, size.type(axis), size)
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


_WHOLE_NUMBERS = (types.Integer, types.IntEnumMember)
_SEQUENCES = (
    types.Bytes,
    types.UniTuple,
    types.NamedUniTuple,
    types.List,
    types.ListType,
    types.NumpyFlatType,
)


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
