"""Vector code for one line of a contiguous array (any, 16): a panel's weights, or its sums."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from evo.nets.dense.panels import COLUMNS
from evo.nets.dense.vector import Vectors


@intrinsic  # type: ignore[untyped-decorator]
def copy_line(typing: Any, target: Any, line: Any, source: Any, offset: Any) -> Any:
    """Copy the 16 numbers from number `offset` of `source` to a line of `target` (any, 16)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, COLUMNS)
        values = code.load(code.data(source, arguments[2]), arguments[3])
        builder.store(values, _line(code, target, *arguments[:2]), align=4)

    return types.void(target, types.intp, source, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_to_line(typing: Any, sums: Any, line: Any, weights: Any, row: Any, value: Any) -> Any:
    """Compute `sums[line] += weights[row] * value`, rounded once. Both arrays are (any, 16)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, COLUMNS)
        place = _line(code, sums, *arguments[:2])
        weight = builder.load(_line(code, weights, *arguments[2:4]), align=4)
        total = code.multiply_add(code.spread(arguments[4]), weight, builder.load(place, align=4))
        builder.store(total, place, align=4)

    return types.void(sums, types.intp, weights, types.intp, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def raise_line(typing: Any, sums: Any, line: Any, floor: Any) -> Any:
    """Compute `sums[line] = max(floor, sums[line])`, as a product does at its end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, COLUMNS)
        data = code.data(sums, arguments[0])
        offset = builder.mul(arguments[1], arguments[1].type(COLUMNS))
        code.store(code.load(data, offset), data, offset, arguments[2])

    return types.void(sums, types.intp, types.float32), generate


def _line(code: Vectors, kind: Any, array: Any, line: Any) -> Any:
    """Return a pointer to a line of an array (any, 16)."""
    lines = code.builder.bitcast(code.data(kind, array), code.vector.as_pointer())
    return code.builder.gep(lines, [line])
