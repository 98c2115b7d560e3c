"""One layer of one net, for several rows of inputs, in vector code.

A panel is 16 outputs. A layer's weights (any, 16) hold each panel's inputs, and then its bias.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evo.nets.dense.vector import Vectors

COLUMNS = 16
MOST_ROWS = 6  # So many sums of a panel fit in the 16 registers of AVX2.


class _Product(NamedTuple):
    """The arguments of a product, as LLVM values. The first three point to float32 numbers."""

    weights: Any
    source: Any
    target: Any
    inputs: Any
    panels: Any
    width: Any
    floor: Any


@intrinsic  # type: ignore[untyped-decorator]
def multiply_rows(
    typing: Any, weights: Any, source: Any, target: Any, rows: Any, extents: Any, floor: Any
) -> Any:
    """Compute `target = max(floor, source @ weights + bias)` for the first 1 to 6 `rows`.

    `extents` is the number of inputs, the number of panels, and the width of `source` and `target`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, COLUMNS)
        weights, source, target = map(code.data, signature.args[:3], arguments[:3])
        rows, extents, floor = arguments[3:]
        inputs, panels, width = cgutils.unpack_tuple(builder, extents)
        product = _Product(weights, source, target, inputs, panels, width, floor)
        for count in range(1, MOST_ROWS + 1):
            function = _function_for(count, product, code)
            with builder.if_then(builder.icmp_signed("==", rows, rows.type(count))):
                builder.call(function, product)

    return types.void(weights, source, target, types.intp, extents, types.float32), generate


def _function_for(rows: int, product: _Product, caller: Vectors) -> Any:
    """Return the function that multiplies so many rows. A module gets one copy of it."""
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in product])
    function = cgutils.get_or_insert_function(caller.builder.module, kind, f"evo_rows_{rows}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")  # Inlined, the six crowd out the registers.
        builder = ir.IRBuilder(function.append_basic_block())
        _write_product(
            Vectors(caller.context, builder, COLUMNS), rows, _Product._make(function.args)
        )
    return function


def _write_product(code: Vectors, rows: int, product: _Product) -> None:
    """Write a function's body. With few rows, several panels at once keep the processor busy."""
    builder = code.builder
    number = product.panels.type
    done = number(0)
    for at_once in (4, 2, 1):
        if at_once * rows <= MOST_ROWS:
            end = builder.and_(product.panels, number(-at_once))  # Rounds down to a multiple.
            with cgutils.for_range_slice(builder, done, end, number(at_once)) as (first, _):
                _write_panels(code, rows, product, first, at_once)
            done = end
    builder.ret_void()


def _write_panels(code: Vectors, rows: int, product: _Product, first: Any, count: int) -> None:
    """Write the loop that computes `count` panels, from the panel `first` on, for all rows."""
    builder = code.builder
    number = product.inputs.type

    def at(start: Any, index: Any, size: Any) -> Any:
        """Return the pointer `start + index * size`."""
        index = number(index) if isinstance(index, int) else index
        size = number(size) if isinstance(size, int) else size
        return builder.gep(start, [builder.mul(index, size)])

    panel_size = builder.mul(builder.add(product.inputs, number(1)), number(COLUMNS))
    first_start = at(product.weights, first, panel_size)
    starts = [at(first_start, panel, panel_size) for panel in range(count)]
    biases = [code.load(at(start, product.inputs, COLUMNS), 0) for start in starts]
    sums = [[cgutils.alloca_once_value(builder, bias) for bias in biases] for _ in range(rows)]

    with cgutils.for_range(builder, product.inputs) as loop:
        weights = [code.load(at(start, loop.index, COLUMNS), 0) for start in starts]
        for row, totals in enumerate(sums):
            source_row = at(product.source, row, product.width)
            value = code.spread(builder.load(at(source_row, loop.index, 1)))
            for weight, total in zip(weights, totals, strict=True):
                builder.store(code.multiply_add(value, weight, builder.load(total)), total)

    for row, totals in enumerate(sums):
        place = at(at(product.target, row, product.width), first, COLUMNS)
        for panel, total in enumerate(totals):
            code.store(builder.load(total), place, COLUMNS * panel, product.floor)
