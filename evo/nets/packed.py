"""The forward pass for one genome: packed into rows of 16 weights, and run on many rows."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload_method

from evo.nets.activation import RELU, number_of, squash
from evo.nets.layout import FeedForward
from evo.nets.panels import COLUMNS, MOST_ROWS, multiply_rows
from evo.nets.vector import aligned_zeros
from games.contract import Array
from games.kernel import kernel, link


class PackedNet(NamedTuple):
    """A net's weights and work space. It is what `games.contract.Net` describes."""

    sizes: Array  # (layers + 1,)
    activation: int
    weights: Array  # (any, 16): for each layer and each 16 of its outputs, the inputs and the bias
    values: Array  # (layers + 1, rows, width): the values of each layer
    inputs: Array  # values[0]
    outputs: Array  # values[-1]

    def forward(self, count: int) -> None:
        forward(self, count)


@overload_method(types.BaseNamedTuple, "forward", jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _forward_in_kernels(self: Any, count: Any) -> Any:
    def method(self: Any, count: Any) -> Any:
        forward(self, count)

    return method if self.instance_class is PackedNet else None


def allocate(net: FeedForward, rows: int) -> PackedNet:
    """Return room for one genome of `net`, and for `rows` rows of inputs."""
    pairs = itertools.pairwise(net.sizes)
    weights = aligned_zeros(sum((m + 1) * math.ceil(n / COLUMNS) for m, n in pairs), COLUMNS)
    width = math.ceil(max(net.sizes) / COLUMNS) * COLUMNS
    values = aligned_zeros(len(net.sizes), rows, width)
    return PackedNet(np.array(net.sizes), number_of(net), weights, values, values[0], values[-1])


def run_net(net: FeedForward, genome: Array, inputs: Array) -> Array:
    """Return the outputs (rows, outputs) for `inputs` (rows, inputs), to the bit as in play."""
    net.layers(genome)  # Checks its length.
    packed = allocate(net, len(inputs))
    packed.inputs[: len(inputs), : net.sizes[0]] = inputs
    link(_pack_and_forward)(packed, np.array(genome, np.float32), len(inputs))
    return packed.outputs[: len(inputs), : net.outputs].copy()


def _pack_and_forward() -> Callable[[PackedNet, Array, int], None]:
    def run(net: PackedNet, genome: Array, count: int) -> None:
        pack(net, genome)
        forward(net, count)

    return run


@kernel
def pack(net: PackedNet, genome: Array) -> None:
    """Load a genome into `net`."""
    start = packed = 0
    for layer in range(len(net.sizes) - 1):
        inputs, outputs = net.sizes[layer], net.sizes[layer + 1]
        for column in range(0, outputs, COLUMNS):
            for index in range(inputs + 1):
                row = genome[start + index * outputs + column :]
                for lane in range(min(COLUMNS, outputs - column)):
                    net.weights[packed, lane] = row[lane]
                packed += 1
        start += (inputs + 1) * outputs


@kernel
def forward(net: PackedNet, count: int) -> None:
    """Compute the first `count` rows of `net.outputs` from those of `net.inputs`."""
    last = len(net.sizes) - 2
    start = 0
    for layer in range(last + 1):
        inputs, outputs = net.sizes[layer], net.sizes[layer + 1]
        panels = (outputs + COLUMNS - 1) // COLUMNS
        source, target = net.values[layer], net.values[layer + 1]
        floor = np.float32(0 if layer < last and net.activation == RELU else -np.inf)
        weights, sizes = net.weights[start:], (inputs, panels, source.shape[1])
        for row in range(0, count, MOST_ROWS):
            rows = min(count - row, MOST_ROWS)
            multiply_rows(weights, source[row], target[row], rows, sizes, floor)
        start += panels * (inputs + 1)
        if layer < last and net.activation != RELU:
            squash(target, count, panels * COLUMNS, net.activation)


@kernel
def weigh(net: PackedNet, rows: int, values: Array) -> None:
    """Run the net on an observer's rows, and write each action's value."""
    forward(net, rows)
    for action in range(len(values)):
        values[action] = net.outputs[action % rows, action // rows]


@kernel
def carry_over(net: PackedNet, rows: int, carried: int, action: int) -> None:
    """After `weigh`, make a recurrent net's memory of `action` the last inputs of every row."""
    for row in range(rows):
        for index in range(carried):
            net.inputs[row, net.sizes[0] - carried + index] = net.values[1, action % rows, index]
