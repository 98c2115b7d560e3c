"""A counter that several threads share in compiled code."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from games.jit.numba_internals import array_fields


@intrinsic  # type: ignore[untyped-decorator]
def count_up(typing: Any, counter: Any) -> Any:
    """Add 1 to `counter[0]`, an int64, and return what it was. No two callers get the same."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = array_fields(context, builder, counter, arguments[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate
