"""How a flat genome makes a net, and the plain numpy forward pass that defines its outputs."""

import itertools
from collections.abc import Callable
from typing import Literal

import numpy as np

from games.contract import Array
from games.errors import InputError
from games.settings import Configurable, context, setting

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # The form that cannot overflow.
}


class FeedForward(Configurable):
    """Dense layers, with the activation after each but the last.

    The genome holds, for each layer, a row-major inputs × outputs matrix and then the bias.
    """

    inputs: int = context()
    outputs: int = context()
    hidden: tuple[int, ...] = setting((16, 16), low=1, high=65536)
    activation: Literal["relu", "tanh", "sigmoid"] = "relu"

    name = "feedforward"

    @property
    def carried(self) -> int:
        """How many values of the first hidden layer come back as inputs at the next step."""
        return 0

    @property
    def sizes(self) -> tuple[int, ...]:
        """The width of each layer, from the inputs to the outputs."""
        return (self.inputs + self.carried, *self.hidden, self.outputs)

    @property
    def genes(self) -> int:
        """The length of a genome."""
        return sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(self.sizes))

    def layers(self, genome: Array) -> list[tuple[Array, Array]]:
        """Return views of each layer's weights (inputs, outputs) and bias (outputs,)."""
        if genome.shape != (self.genes,):
            raise InputError(f"Expected a genome of shape ({self.genes},), got {genome.shape}.")
        layers, start = [], 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            block = genome[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def activations(self, genome: Array, inputs: Array) -> list[Array]:
        """Return the values of every layer for `inputs` (..., sizes[0]); the outputs come last."""
        *hidden, (weights, bias) = self.layers(genome)
        values = [inputs]
        for hidden_weights, hidden_bias in hidden:
            values.append(ACTIVATIONS[self.activation](values[-1] @ hidden_weights + hidden_bias))
        return [*values, values[-1] @ weights + bias]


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


NETS = {net.name: net for net in (FeedForward, Recurrent)}
