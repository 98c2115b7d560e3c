"""One layer of one net, for several rows of inputs, in vector code.

A panel is 16 outputs. A layer's weights (any, 16) hold each panel's inputs, and then its bias.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evo.nets.vector import Vectors

COLUMNS = 16
MOST_ROWS = 6  # So many sums of a panel fit in the 16 registers of AVX2.


@intrinsic  # type: ignore[untyped-decorator]
def multiply_rows(
    typing: Any, weights: Any, source: Any, target: Any, rows: Any, sizes: Any, floor: Any
) -> Any:
    """Compute `target = max(floor, source @ weights + bias)` for the first 1 to 6 `rows`.

    `sizes` is the inputs, the panels, and the width of `source` and `target`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = map(Vectors(context, builder, COLUMNS).data, signature.args[:3], arguments[:3])
        passed = [*arrays, *cgutils.unpack_tuple(builder, arguments[4]), arguments[5]]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        for count in range(1, MOST_ROWS + 1):
            function = cgutils.get_or_insert_function(builder.module, kind, f"evo_rows_{count}")
            if function.is_declaration:
                function.linkage = "linkonce_odr"
                function.attributes.add("noinline")  # Inlined, the six crowd out the registers.
                inner = ir.IRBuilder(function.append_basic_block())
                _write_product(Vectors(context, inner, COLUMNS), count, *function.args)
            with builder.if_then(builder.icmp_signed("==", arguments[3], arguments[3].type(count))):
                builder.call(function, passed)

    return types.void(weights, source, target, types.intp, sizes, types.float32), generate


def _write_product(code: Vectors, rows: int, *arguments: Any) -> None:
    weights, source, target, inputs, panels, width, floor = arguments
    builder, number = code.builder, inputs.type

    def at(start: Any, count: Any, size: Any) -> Any:
        """Return `start + count * size`."""
        count, size = (number(of) if isinstance(of, int) else of for of in (count, size))
        return builder.gep(start, [builder.mul(count, size)])

    def compute(first: Any, count: int) -> None:
        size = builder.mul(builder.add(inputs, number(1)), number(COLUMNS))
        starts = [at(at(weights, first, size), panel, size) for panel in range(count)]
        biases = [code.load(at(start, inputs, COLUMNS), 0) for start in starts]
        sums = [[cgutils.alloca_once_value(builder, bias) for bias in biases] for _ in range(rows)]
        with cgutils.for_range(builder, inputs) as loop:
            loaded = [code.load(at(start, loop.index, COLUMNS), 0) for start in starts]
            for row, totals in enumerate(sums):
                value = code.spread(builder.load(at(at(source, row, width), loop.index, 1)))
                for weight, total in zip(loaded, totals, strict=True):
                    builder.store(code.multiply_add(value, weight, builder.load(total)), total)
        for row, totals in enumerate(sums):
            place = at(at(target, row, width), first, COLUMNS)
            for panel, total in enumerate(totals):
                code.store(builder.load(total), place, COLUMNS * panel, floor)

    done = number(0)
    for count in (4, 2, 1):  # With few rows, several panels at once keep the processor busy.
        if count * rows <= MOST_ROWS:
            end = builder.and_(panels, number(-count))
            with cgutils.for_range_slice(builder, done, end, number(count)) as (first, _):
                compute(first, count)
            done = end
    builder.ret_void()
