"""The two dense nets: `feedforward` and `recurrent`.

Their kernels are imported late, because they import Numba, which takes a second.
"""

import itertools
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from evo.nets.base import LanePass, Layer, Net, ThreadPass, Workspace
from evo.nets.graph import Node, Window
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import setting

MOST_LANE_GENES = 1024
"""The largest genome for the lane pass. Eight of them fill the processor's nearest cache, 32 KB."""


class FeedForward(Net):
    """Dense layers, with the activation after each but the last.

    The genome holds, for each layer, a row-major inputs × outputs matrix and then the bias. With
    `bias=False` it holds the matrices alone.
    """

    hidden: tuple[int, ...] = setting((16, 16), low=1, high=65536)
    activation: Literal["relu", "tanh", "sigmoid"] = "relu"
    bias: bool = True

    name = "feedforward"

    @property
    def sizes(self) -> tuple[int, ...]:
        """The width of each layer, from the inputs and the memory to the outputs."""
        return (self.inputs + self.carried, *self.hidden, self.outputs)

    @property
    def genes(self) -> int:
        pairs = itertools.pairwise(self.sizes)
        return sum((inputs + self.bias) * outputs for inputs, outputs in pairs)

    @property
    def meaning(self) -> str:
        sizes = "-".join(str(size) for size in self.sizes)
        words = f"a {sizes} {self.activation} {self.name} net"
        return words if self.bias else f"{words} without biases"

    def layers(self, genome: Array) -> list[tuple[Array, Array]]:
        """Return each layer's weights (inputs, outputs) and bias (outputs,)."""
        layers = []
        start = 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            block = genome[start : start + (inputs + self.bias) * outputs].reshape(-1, outputs)
            bias = block[-1] if self.bias else np.zeros(outputs, genome.dtype)
            layers.append((block[:inputs], bias))
            start += block.size
        return layers

    def genome_of_layers(self, layers: Sequence[Layer]) -> Array:
        if self.carried:
            return super().genome_of_layers(layers)
        if [layer.weights.shape for layer in layers] != list(itertools.pairwise(self.sizes)):
            hidden = ",".join(str(len(layer.bias)) for layer in layers[:-1])
            raise InputError(f"its layers are those of net.hidden=[{hidden}], not {self.meaning}.")
        if self.bias:
            parts = [part.ravel() for layer in layers for part in (layer.weights, layer.bias)]
            return np.concatenate(parts, dtype="f4")
        if any(layer.bias.any() for layer in layers):
            raise InputError("its layers have biases, which net.bias=false would drop.")
        return np.concatenate([layer.weights.ravel() for layer in layers], dtype="f4")

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node | tuple[Node, Node]:
        *hidden_layers, (last_weights, last_bias) = self.layers(genome)
        nodes = [inputs.join(memory)]
        for weights, bias in hidden_layers:
            nodes.append(nodes[-1].dense(weights, bias).apply(self.activation))
        outputs = nodes[-1].dense(last_weights, last_bias)
        return (outputs, nodes[1]) if self.carried else outputs

    @property
    def load(self) -> Any:
        from evo.nets.dense import rows

        return rows.load

    @property
    def forward(self) -> Any:
        from evo.nets.dense import rows, zeros

        return rows.forward if self.inputs < zeros.FEWEST_INPUTS else rows.forward_skipping_zeros

    def new_workspace(self, rows: int) -> Workspace:
        from evo.nets.dense.rows import new_workspace

        return new_workspace(self.sizes, self.activation, self.bias, rows)

    def lane_pass(self, rows: int) -> LanePass | None:
        from evo.nets.dense.lanes import lane_pass

        if self.genes > MOST_LANE_GENES or not self.has_kernels_of(FeedForward):
            return None
        return lane_pass(self.sizes, self.activation, self.bias, self.carried > 0, rows)

    def thread_pass(self) -> ThreadPass | None:
        from evo.nets.dense.threads import thread_pass

        if not self.has_kernels_of(FeedForward):
            return super().thread_pass()
        layers = [(Window.dense(one), other) for one, other in itertools.pairwise(self.sizes)]
        return thread_pass(layers, self.activation, self.bias, self.carried)


class Recurrent(FeedForward):
    """An Elman net: the first hidden layer also sees its own values from the step before.

    They follow the features as further inputs, and are 0 when an episode starts. With a per-move
    observer, the values that are kept are those of the move that was played.
    """

    activation: Literal["relu", "tanh", "sigmoid"] = "tanh"

    name = "recurrent"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hidden:
            raise InputError("net.hidden=[] leaves net=recurrent no memory. Give it a layer.")

    @property
    def carried(self) -> int:
        return self.hidden[0]
