"""A node's sum for several rows at once, in vector code."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from evo.nets.dense.vector import Vectors
from games.jit.numba_internals import array_fields, cgutils

ROWS_AT_ONCE = 8


@intrinsic  # type: ignore[untyped-decorator]
def weighted_sum(typing: Any, node: Any, values: Any, sources: Any, weights: Any, rows: Any) -> Any:
    """Set `node[:rows]` to the sum of `weights[i] * values[sources[i]]`, for `values` (any, 8).

    The terms are added in order, and each product is rounded before that. A source of -1 is the
    line before `values`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def write_sum(code: Vectors) -> None:
            target, lines, indices, factors = map(code.data, signature.args[:4], arguments)
            terms = array_fields(context, builder, sources, arguments[2]).nitems
            total = cgutils.alloca_once_value(builder, code.vector(None))
            with cgutils.for_range(builder, terms) as loop:
                source = builder.load(builder.gep(indices, [loop.index]))
                weight = code.spread(builder.load(builder.gep(factors, [loop.index])))
                value = code.load(lines, builder.mul(source, source.type(ROWS_AT_ONCE)))
                builder.store(builder.fadd(builder.load(total), builder.fmul(weight, value)), total)
            place = builder.bitcast(target, code.vector.as_pointer())
            builder.store(builder.load(total), place, align=4)

        # A whole vector has to wait for the numbers that were just stored, and one row need not.
        is_one = builder.icmp_signed("==", arguments[4], arguments[4].type(1))
        with builder.if_else(is_one) as branches:
            for branch, length in zip(branches, (1, ROWS_AT_ONCE), strict=True):
                with branch:
                    write_sum(Vectors(context, builder, length))

    return types.void(node, values, sources, weights, types.intp), generate
