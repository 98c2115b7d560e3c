"""The forward pass for small nets: eight genomes at once, one in each lane of a vector.

No lane is padding, whatever the width of a layer. But every weight is loaded for a single use, so
this pays only while eight genomes fit in the processor's nearest cache. The code is written out
for one shape of net, a multiply-add for each weight, with no loop.
"""

import itertools
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from evo.nets.layout import FeedForward
from evo.nets.vector import Vectors, aligned_zeros
from games.contract import Array

LANES = 8
MOST_GENES = 1024  # Eight such genomes fill 32 KB.
_SUMS_AT_ONCE = 12  # They stay in the 16 registers of AVX2.


def allocate_lanes(net: FeedForward, rows: int) -> tuple[Array, Array]:
    """Return room for weights (genes, lanes) and values (rows, layers + 1, width, lanes)."""
    values = aligned_zeros(rows, len(net.sizes), max(net.sizes), LANES)
    return aligned_zeros(net.genes, LANES), values


def shape_of(net: FeedForward) -> str:
    """Return the net as `multiply_lanes` takes it: Numba knows a constant text as it compiles."""
    return " ".join(map(str, [net.activation, *net.sizes]))


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def multiply_lanes(
    typing: Any, shape: Any, layer: Any, weights: Any, source: Any, target: Any
) -> Any:
    """Compute a layer's `target` from its `source`, both (width, lanes). It applies ReLU too."""
    activation, *words = shape.literal_value.split()
    layers = list(itertools.pairwise(map(int, words)))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code, start = Vectors(context, builder, LANES), 0
        weights, source, target = map(code.data, signature.args[2:], arguments[2:])
        for number, (inputs, outputs) in enumerate(layers):
            is_relu = activation == "relu" and number < len(layers) - 1
            with builder.if_then(
                builder.icmp_signed("==", arguments[1], arguments[1].type(number))
            ):
                blocks = -(-outputs // _SUMS_AT_ONCE)
                for block in range(blocks):
                    own = range(block * outputs // blocks, (block + 1) * outputs // blocks)
                    sums = [code.load(weights, LANES * (start + inputs * outputs + o)) for o in own]
                    for index in range(inputs):
                        value = code.load(source, LANES * index)
                        row = [
                            code.load(weights, LANES * (start + index * outputs + o)) for o in own
                        ]
                        sums = list(map(code.multiply_add, [value] * len(own), row, sums))
                    for output, total in zip(own, sums, strict=True):
                        code.store(total, target, LANES * output, code.floor(is_relu))
            start += (inputs + 1) * outputs

    return types.void(shape, types.intp, weights, source, target), generate


@intrinsic  # type: ignore[untyped-decorator]
def lane_of(typing: Any, values: Any, layer: Any, lane: Any) -> Any:
    """Return `values[:, layer, :, lane]`, with a step between columns that the compiler knows."""
    result = values.copy(ndim=2, layout="A")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(values)(context, builder, arguments[0])
        shape, strides = (cgutils.unpack_tuple(builder, of) for of in (whole.shape, whole.strides))
        zero, view = shape[0].type(0), context.make_array(result)(context, builder)
        place = [zero, arguments[1], zero, arguments[2]]
        first = cgutils.get_item_pointer(context, builder, values, whole, place)
        steps = [strides[0], zero.type(4 * LANES)]
        populate_array(view, first, [shape[0], shape[2]], steps, whole.itemsize, None)
        return view._getvalue()

    return result(values, types.intp, types.intp), generate
