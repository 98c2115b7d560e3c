"""The forward pass for small nets: 8 or 16 genomes at once, one in each lane of a vector.

No lane is padding, whatever the width of a layer. But every weight is loaded for a single use, so
this pays only while all those genomes fit in the processor's nearest cache. The code is written out
for one shape of net, with a multiply-add for each weight and no loop.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from llvmlite import binding
from numba import types
from numba.extending import intrinsic

from evo.nets.aligned import aligned_zeros
from evo.nets.base import LanePass, Workspace
from evo.nets.dense.activation import RELU, number_of, squash
from evo.nets.dense.vector import Vectors
from games.core.contract import Array
from games.jit.kernel import link, trusted_kernel

_SUMS_AT_ONCE = 12  # They stay in the 16 registers of AVX2.
_SMALL_CACHES = ("skylake-avx512", "cascadelake", "cooperlake", "cannonlake", "znver4")
"""The processors with AVX-512 whose nearest cache has 32 KB. The others have 48 KB."""
_STATE_BYTES = 8 * 1024  # So much of that cache is left to the games.


class _Layer(NamedTuple):
    first_gene: int
    inputs: int
    outputs: int
    is_relu: bool
    has_bias: bool
    source: int
    """Where its inputs are in the workspace, as a number of vectors after those of the net."""
    target: int


def lanes_for(genes: int) -> int:
    """Return how many genomes to run at once. Either number gives the same bits anywhere."""
    name, has_avx512 = _processor()
    cache_bytes = 1024 * (32 if name in _SMALL_CACHES else 48)
    return 16 if has_avx512 and 16 * 4 * genes <= cache_bytes - _STATE_BYTES else 8


@functools.cache
def _processor() -> tuple[str, bool]:
    """Return the name of the processor that Numba compiles for, and whether it has AVX-512."""
    features = numba.config.CPU_FEATURES
    if features is None:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell on some systems.
            features = ""
    return numba.config.CPU_NAME or binding.get_host_cpu_name(), "+avx512f" in features.split(",")


def lane_pass(
    sizes: tuple[int, ...], activation_name: str, has_bias: bool, remembers: bool, rows: int
) -> LanePass:
    """Return the pass for layers of these `sizes`, and for `rows` rows of inputs.

    It runs in stages, each of which reads and writes the workspace. A ReLU net is one stage, with
    its hidden values in registers, unless it `remembers` some. Any other has a stage a layer.
    """
    activation = number_of(activation_name)
    genes = sum((inputs + has_bias) * outputs for inputs, outputs in itertools.pairwise(sizes))
    lanes = lanes_for(genes)
    stages = 1 if activation == RELU and not remembers else len(sizes) - 1
    # The shape travels as text, because Numba knows the value of a constant text as it compiles.
    shape = " ".join(map(str, [lanes, stages, activation, int(has_bias), rows, *sizes]))

    @link
    def forward(work: Workspace) -> None:
        values = work.scratch
        for stage in range(stages):
            for row in range(rows):
                _multiply_lanes(shape, stage, work.weights, values[0, row])
            if activation != RELU and stage + 1 < stages:
                squash(values[stage + 1], rows, sizes[stage + 1] * lanes, activation)

    def new_workspace() -> Workspace:
        values = aligned_zeros(len(sizes), rows, max(sizes), lanes)
        return Workspace(
            inputs=values[0],
            outputs=values[-1],
            next_memory=values[1],
            weights=aligned_zeros(genes, lanes),
            scratch=values.reshape(len(sizes), rows, -1),  # Long rows let `squash` vectorise.
            settings=None,
        )

    return LanePass(lanes, _load, forward, new_workspace)


@trusted_kernel
def _load(work: Workspace, genome: Array, lane: int) -> None:
    for gene in range(len(genome)):
        work.weights[gene, lane] = genome[gene]


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _multiply_lanes(typing: Any, shape: Any, stage: Any, weights: Any, inputs: Any) -> Any:
    """Compute a stage, ReLU included, for the row of the workspace that `inputs` begins."""
    lanes, stage_count, *net = map(int, shape.literal_value.split())
    layers = _layers_of(*net)
    stages = [layers] if stage_count == 1 else [[layer] for layer in layers]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = Vectors(context, builder, lanes)
        wanted = arguments[1]
        weights, values = map(code.data, signature.args[2:], arguments[2:])
        for number, layers in enumerate(stages):
            with builder.if_then(builder.icmp_signed("==", wanted, wanted.type(number))):
                _write_stage(code, layers, weights, values)

    return types.void(shape, types.intp, weights, inputs), generate


def _layers_of(activation: int, bias_rows: int, rows: int, *sizes: int) -> list[_Layer]:
    pairs = list(itertools.pairwise(sizes))
    layer_vectors = rows * max(sizes)
    layers = []
    first_gene = 0
    for number, (inputs, outputs) in enumerate(pairs, start=1):
        layer = _Layer(
            first_gene=first_gene,
            inputs=inputs,
            outputs=outputs,
            is_relu=activation == RELU and number < len(pairs),
            has_bias=bias_rows == 1,
            source=(number - 1) * layer_vectors,
            target=number * layer_vectors,
        )
        layers.append(layer)
        first_gene += (inputs + bias_rows) * outputs
    return layers


def _write_stage(code: Vectors, layers: list[_Layer], weights: Any, values: Any) -> None:
    """Write the instructions of some layers in a row. Only the last one's outputs are stored."""
    lanes = code.vector.count
    first, *others = layers
    sums = _write_sums(
        code, first, weights, lambda index: code.load(values, lanes * (first.source + index))
    )
    for before, layer in zip(layers, others, strict=False):
        inputs = [code.at_least(total, code.floor(before.is_relu)) for total in sums]
        sums = _write_sums(code, layer, weights, inputs.__getitem__)
    last = layers[-1]
    for output, total in enumerate(sums):
        code.store(total, values, lanes * (last.target + output), code.floor(last.is_relu))


def _write_sums(
    code: Vectors, layer: _Layer, weights: Any, input_at: Callable[[int], Any]
) -> list[Any]:
    """Write the instructions of one layer, for a block of its outputs at a time."""

    def weight(row: int, output: int) -> Any:
        gene = layer.first_gene + row * layer.outputs + output
        return code.load(weights, code.vector.count * gene)

    def bias(output: int) -> Any:
        return weight(layer.inputs, output) if layer.has_bias else code.vector(None)

    sums: list[Any] = []
    blocks = math.ceil(layer.outputs / _SUMS_AT_ONCE)
    for block in range(blocks):
        outputs = range(block * layer.outputs // blocks, (block + 1) * layer.outputs // blocks)
        sums += map(bias, outputs)
        for index in range(layer.inputs):
            value = input_at(index)
            for output in outputs:
                sums[output] = code.multiply_add(value, weight(index, output), sums[output])
    return sums
