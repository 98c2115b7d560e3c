"""Views of a workspace's arrays, for kernels.

Unlike a slice, each has a shape and a step between columns that the compiler knows.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from games.jit.numba_internals import array_fields, cgutils, new_view

_NUMBER_BYTES = np.dtype(np.float32).itemsize


@intrinsic  # type: ignore[untyped-decorator]
def lane_of(typing: Any, values: Any, lane: Any, shape: Any) -> Any:
    """Return `values[:rows, :columns, lane]`, for the `shape` (rows, columns, lanes)."""
    return _view(values, types.UniTuple(types.intp, 3))


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def columns_of(typing: Any, values: Any, first: Any, shape: Any) -> Any:
    """Return `values[:rows, first : first + columns]`, for the `shape` (rows, columns).

    A constant single row is marked as contiguous. Only then do loops over it become vector code.
    """
    is_one_row = getattr(shape[0], "literal_value", None) == 1
    return _view(values, types.UniTuple(types.intp, 2), "C" if is_one_row else "A")


def _view(values: Any, shape: Any, layout: str = "A") -> Any:
    """Return the signature and the code of a view that starts some numbers into `values`."""
    result = values.copy(ndim=2, layout=layout)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = array_fields(context, builder, values, arguments[0])
        row_bytes = cgutils.unpack_tuple(builder, whole.strides)[0]
        rows, columns, *lanes = cgutils.unpack_tuple(builder, arguments[2])
        step = lanes[0] if lanes else columns.type(1)
        return new_view(
            context,
            builder,
            result,
            data=builder.gep(whole.data, [arguments[1]]),
            shape=[rows, columns],
            strides=[row_bytes, builder.mul(step, step.type(_NUMBER_BYTES))],
            itemsize=whole.itemsize,
        )

    return result(values, types.intp, shape), generate
