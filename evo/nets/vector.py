"""The one piece of hand-written vector code: a block of a matrix product.

Plain loops over layers 10 wide do not vectorise. This sums each output over its inputs in order,
with fused multiply-adds, so the bits depend neither on the processor's vector width nor on how
rows are grouped.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def block_product(rows: int) -> Any:
    """Return a compiled `multiply(weights, start, count, source, target, row, column, floor)`.

    For `rows` rows r from `row` on, and the 16 columns from `column` on, it computes

        target[r, columns] = max(floor, source[r, :count] @ weights[start:][:count] + bias)

    where `weights` is (any, 16) and the bias is `weights[start + count]`. It checks no bounds.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, start, count, _, _, row, column, floor = arguments

        def address(argument: int, *index: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, arguments[argument])
            return cgutils.get_item_pointer(context, builder, kind, array, index)

        def weights_at(index: Any) -> Any:
            pointer = address(0, builder.add(start, index), start.type(0))
            return builder.load(builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)

        def spread(value: Any) -> Any:
            first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        fma_type = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fma = cgutils.get_or_insert_function(builder.module, fma_type, f"llvm.fma.v{LANES}f32")
        row_numbers = [builder.add(row, row.type(offset)) for offset in range(rows)]
        sums = [cgutils.alloca_once_value(builder, weights_at(count)) for _ in row_numbers]
        with cgutils.for_range(builder, count) as loop:
            weights = weights_at(loop.index)
            for number, total in zip(row_numbers, sums, strict=True):
                value = spread(builder.load(address(3, number, loop.index)))
                builder.store(builder.call(fma, [value, weights, builder.load(total)]), total)
        lowest = spread(floor)
        for number, total in zip(row_numbers, sums, strict=True):
            value = builder.load(total)
            value = builder.select(builder.fcmp_ordered(">", value, lowest), value, lowest)
            pointer = builder.bitcast(address(4, number, column), _VECTOR.as_pointer())
            builder.store(value, pointer, align=4)

    def multiply(
        typing: Any,
        weights: Any,
        start: Any,
        count: Any,
        source: Any,
        target: Any,
        row: Any,
        column: Any,
        floor: Any,
    ) -> Any:
        index = types.intp
        signature = types.void(weights, index, index, source, target, index, index, types.float32)
        return signature, generate

    return intrinsic(multiply)
