"""One layer of one net, for several rows of inputs, in vector code.

A panel is 16 outputs. A layer's weights (any, 16) hold each panel's inputs, and then its bias.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evo.nets.dense.vector import Vectors
from games.jit.numba_internals import cgutils

COLUMNS = 16
MOST_ROWS = 6  # So many sums of a panel fit in the 16 registers of AVX2.
_SUMS_WITH_AVX512 = 24  # It has 32 registers, each as wide as a panel.


class _Product(NamedTuple):
    """The arguments of a product, as LLVM values. The first three point to float32 numbers."""

    weights: Any
    source: Any
    target: Any
    inputs: Any
    panels: Any
    width: Any
    floor: Any
    listed: Any = None
    """With skipped inputs: points to the numbers of the others."""
    length: Any = None
    """With skipped inputs: how many are listed."""
    starts: Any = None
    """For windows: points to the place in `source` of each row's first input."""
    taps: Any = None
    """For windows: points to each input's distance from that place."""

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


@intrinsic  # type: ignore[untyped-decorator]
def multiply_rows(
    typing: Any, weights: Any, source: Any, target: Any, rows: Any, extents: Any, floor: Any
) -> Any:
    """Compute `target = max(floor, source @ weights + bias)` for the first 1 to 6 `rows`.

    `extents` is the number of inputs, the number of panels, and the width of `source` and `target`.
    """
    return types.void(weights, source, target, types.intp, extents, types.float32), _generator()


@intrinsic  # type: ignore[untyped-decorator]
def multiply_listed(
    typing: Any,
    weights: Any,
    source: Any,
    target: Any,
    rows: Any,
    extents: Any,
    floor: Any,
    listed: Any,
    length: Any,
) -> Any:
    """As `multiply_rows`, but only with the inputs `listed[:length]`."""
    arguments = (weights, source, target, types.intp, extents, types.float32, listed, types.intp)
    return types.void(*arguments), _generator("listed", "length")


@intrinsic  # type: ignore[untyped-decorator]
def multiply_windows(
    typing: Any,
    weights: Any,
    source: Any,
    target: Any,
    rows: Any,
    extents: Any,
    floor: Any,
    starts: Any,
    taps: Any,
) -> Any:
    """As `multiply_rows`, but input i of row r is number `starts[r] + taps[i]` of `source`."""
    arguments = (weights, source, target, types.intp, extents, types.float32, starts, taps)
    return types.void(*arguments), _generator("starts", "taps")


def _generator(*further: str) -> Any:
    """Return what writes the call of a product, which takes these fields of `_Product` last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, COLUMNS)
        weights, source, target, rows, extents, floor, *rest = (
            code.data(kind, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        inputs, panels, width = cgutils.unpack_tuple(builder, extents)
        named = dict(zip(further, rest, strict=True))
        product = _Product(weights, source, target, inputs, panels, width, floor, **named)
        for count in range(1, MOST_ROWS + 1):
            function = _function_for("_".join(["evo_product", *further]), count, product, code)
            with builder.if_then(builder.icmp_signed("==", rows, rows.type(count))):
                builder.call(function, product.arguments.values())

    return generate


def _function_for(name: str, rows: int, product: _Product, caller: Vectors) -> Any:
    """Return the function that multiplies so many rows. A module gets one copy of it."""
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in product.arguments.values()])
    function = cgutils.get_or_insert_function(caller.builder.module, kind, f"{name}_{rows}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")  # Inlined, the six crowd out the registers.
        builder = ir.IRBuilder(function.append_basic_block())
        inside = _Product(**dict(zip(product.arguments, function.args, strict=True)))
        _write_product(Vectors(caller.context, builder, COLUMNS), rows, inside)
    return function


def _write_product(code: Vectors, rows: int, product: _Product) -> None:
    """Write a function's body. Several panels at once keep the processor busy."""
    builder = code.builder
    number = product.panels.type
    _, _, features = code.context.codegen().magic_tuple()
    most_sums = _SUMS_WITH_AVX512 if "+avx512f" in features else MOST_ROWS
    done = number(0)
    for at_once in (4, 2, 1):
        if at_once * rows <= most_sums:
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

    has_windows = product.taps is not None
    if has_windows:
        places = [builder.load(at(product.starts, row, 1)) for row in range(rows)]
        source_rows = [at(product.source, place, 1) for place in places]
    else:
        source_rows = [at(product.source, row, product.width) for row in range(rows)]

    is_listed = product.listed is not None
    with cgutils.for_range(builder, product.length if is_listed else product.inputs) as loop:
        index = builder.load(at(product.listed, loop.index, 1)) if is_listed else loop.index
        tap = builder.load(at(product.taps, index, 1)) if has_windows else index
        weights = [code.load(at(start, index, COLUMNS), 0) for start in starts]
        for source_row, totals in zip(source_rows, sums, strict=True):
            value = code.spread(builder.load(at(source_row, tap, 1)))
            for weight, total in zip(weights, totals, strict=True):
                builder.store(code.multiply_add(value, weight, builder.load(total)), total)

    for row, totals in enumerate(sums):
        place = at(at(product.target, row, product.width), first, COLUMNS)
        for panel, total in enumerate(totals):
            code.store(builder.load(total), place, COLUMNS * panel, product.floor)
