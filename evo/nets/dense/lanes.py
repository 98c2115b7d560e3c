"""The forward pass for small nets: eight genomes at once, one in each lane of a vector.

No lane is padding, whatever the width of a layer. But every weight is loaded for a single use, so
this pays only while eight genomes fit in the processor's nearest cache. The code is written out
for one shape of net, with a multiply-add for each weight and no loop.
"""

import itertools
import math
from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from evo.nets.base import LanePass, Workspace
from evo.nets.dense.activation import RELU, number_of, squash
from evo.nets.dense.vector import Vectors, aligned_zeros
from games.core.contract import LANES, Array
from games.jit.kernel import link, trusted_kernel

_SUMS_AT_ONCE = 12  # They stay in the 16 registers of AVX2.
_EVERY_LAYER = -1


class _Layer(NamedTuple):
    first_gene: int
    inputs: int
    outputs: int
    is_relu: bool
    has_bias: bool
    source: int
    """Where its inputs are in the workspace, as a number of vectors after those of the net."""
    target: int


def lane_pass(sizes: tuple[int, ...], activation_name: str, has_bias: bool, rows: int) -> LanePass:
    """Return the pass for layers of these `sizes`, and for `rows` rows of inputs."""
    activation = number_of(activation_name)
    layers = len(sizes) - 1
    genes = sum((inputs + has_bias) * outputs for inputs, outputs in itertools.pairwise(sizes))
    # The shape travels as text, because Numba knows the value of a constant text as it compiles.
    shape = " ".join([activation_name, str(int(has_bias)), str(rows), *map(str, sizes)])

    @link
    def forward(work: Workspace) -> None:
        values = work.scratch
        for row in range(rows):
            if activation == RELU:  # In one piece, a layer can begin while the last is ending.
                _multiply_lanes(shape, _EVERY_LAYER, work.weights, values[0, row])
                continue
            for layer in range(layers):
                _multiply_lanes(shape, layer, work.weights, values[0, row])
                if layer + 1 < layers:
                    squash(values[layer + 1, row], sizes[layer + 1], LANES, activation)

    def new_workspace() -> Workspace:
        values = aligned_zeros(len(sizes), rows, max(sizes), LANES)
        return Workspace(
            inputs=values[0],
            outputs=values[-1],
            next_memory=values[1],
            weights=aligned_zeros(genes, LANES),
            scratch=values,
            settings=None,
        )

    return LanePass(_load, forward, new_workspace)


@trusted_kernel
def _load(work: Workspace, genome: Array, lane: int) -> None:
    for gene in range(len(genome)):
        work.weights[gene, lane] = genome[gene]


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _multiply_lanes(typing: Any, shape: Any, layer: Any, weights: Any, inputs: Any) -> Any:
    """Compute one layer, or every layer, for the row of the workspace that `inputs` begins.

    It applies ReLU too.
    """
    layers = _layers_of(shape.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, LANES)
        wanted = arguments[1]
        weights, values = map(code.data, signature.args[2:], arguments[2:])
        wants_all = builder.icmp_signed("==", wanted, wanted.type(_EVERY_LAYER))
        for number, layer in enumerate(layers):
            wants_this = builder.icmp_signed("==", wanted, wanted.type(number))
            with builder.if_then(builder.or_(wants_all, wants_this)):
                _write_layer(code, layer, weights, values)

    return types.void(shape, types.intp, weights, inputs), generate


def _layers_of(shape: str) -> list[_Layer]:
    activation, bias_rows, rows, *words = shape.split()
    sizes = [int(word) for word in words]
    pairs = list(itertools.pairwise(sizes))
    layer_vectors = int(rows) * max(sizes)
    layers = []
    first_gene = 0
    for number, (inputs, outputs) in enumerate(pairs, start=1):
        layer = _Layer(
            first_gene=first_gene,
            inputs=inputs,
            outputs=outputs,
            is_relu=activation == "relu" and number < len(pairs),
            has_bias=bias_rows == "1",
            source=(number - 1) * layer_vectors,
            target=number * layer_vectors,
        )
        layers.append(layer)
        first_gene += (inputs + int(bias_rows)) * outputs
    return layers


def _write_layer(code: Vectors, layer: _Layer, weights: Any, values: Any) -> None:
    """Write the instructions of one layer, for a block of its outputs at a time."""

    def weight(row: int, output: int) -> Any:
        return code.load(weights, LANES * (layer.first_gene + row * layer.outputs + output))

    def bias(output: int) -> Any:
        return weight(layer.inputs, output) if layer.has_bias else code.vector(None)

    blocks = math.ceil(layer.outputs / _SUMS_AT_ONCE)
    for block in range(blocks):
        outputs = range(block * layer.outputs // blocks, (block + 1) * layer.outputs // blocks)
        sums = {output: bias(output) for output in outputs}
        for index in range(layer.inputs):
            value = code.load(values, LANES * (layer.source + index))
            for output in outputs:
                sums[output] = code.multiply_add(value, weight(index, output), sums[output])
        for output, total in sums.items():
            code.store(total, values, LANES * (layer.target + output), code.floor(layer.is_relu))
