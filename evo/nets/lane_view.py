"""One lane of a lane pass's array, for kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from evo.nets.base import LANES

_COLUMN_BYTES = LANES * np.dtype(np.float32).itemsize


@intrinsic  # type: ignore[untyped-decorator]
def lane_of(typing: Any, values: Any, lane: Any, shape: Any) -> Any:
    """Return `values[:rows, :columns, lane]`, for the `shape` (rows, columns).

    Unlike a slice, it has a shape and a step between columns that the compiler knows.
    """
    result = values.copy(ndim=2, layout="A")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(values)(context, builder, arguments[0])
        row_bytes = cgutils.unpack_tuple(builder, whole.strides)[0]
        view = context.make_array(result)(context, builder)
        populate_array(
            view,
            data=builder.gep(whole.data, [arguments[1]]),
            shape=cgutils.unpack_tuple(builder, arguments[2]),
            strides=[row_bytes, row_bytes.type(_COLUMN_BYTES)],
            itemsize=whole.itemsize,
            meminfo=None,
        )
        return view._getvalue()

    return result(values, types.intp, types.UniTuple(types.intp, 2)), generate
