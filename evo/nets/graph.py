"""A net as a graph of a few operations. Exports, the viewer and the numpy pass all work from it."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from evo.nets.attention import glimpse
from games.core.contract import Array
from games.core.errors import InputError, look_up

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # This form cannot overflow.
}

LIMIT = 1e6
"""The operation "limit" keeps values within this of 0, so that a memory cannot overflow."""


class Window(NamedTuple):
    """How a convolution moves over a picture, whose values go by channel, row and column."""

    channels: int
    height: int
    width: int
    kernel: int
    stride: int

    @classmethod
    def dense(cls, inputs: int) -> "Window":
        """Return that of a dense layer, which sees all its inputs from one place."""
        return cls(inputs, height=1, width=1, kernel=1, stride=1)

    @property
    def taps(self) -> int:
        """How many values lie under the window."""
        return self.channels * self.kernel**2

    @property
    def places(self) -> tuple[int, int]:
        """At how many places the window stops, down and across."""
        kernel, stride = self.kernel, self.stride
        return (self.height - kernel) // stride + 1, (self.width - kernel) // stride + 1

    def patches(self) -> Array:
        """Return the numbers of the values under the window at each place: (places, taps)."""
        numbers = np.arange(self.channels * self.height * self.width).reshape(self[:3])
        views = sliding_window_view(numbers, (self.channels, self.kernel, self.kernel))
        return views[0, :: self.stride, :: self.stride].reshape(-1, self.taps)


@dataclasses.dataclass(frozen=True, eq=False)
class Node:
    """A row of values in a net's graph. `Net.graph` is given two, and builds the rest from them.

    Beside the methods, `a + b` and `a * b` combine two nodes of one width, value by value.

    Args:
        operation: "inputs", "memory", "dense", "join", "add", "multiply", an activation, or one
            that only our own nets use: "conv", "glimpse", "lookup", "limit" and "standardise".
        width: How many values it has.
        sources: The nodes that it is computed from.
        parameters: For "dense", the weights (source's width, width) and the bias (width,).
        window: For "conv", how it moves over its source. For "glimpse", the source and the size.
    """

    operation: str
    width: int
    sources: tuple["Node", ...] = ()
    parameters: tuple[Array, ...] = ()
    window: Window | None = None

    def dense(self, weights: ArrayLike, bias: ArrayLike) -> "Node":
        """Add a dense layer.

        Args:
            weights: Of shape (this node's width, outputs).
            bias: Of shape (outputs,).

        Returns:
            The node for `self @ weights + bias`.

        Raises:
            InputError: If the shapes do not fit.
        """
        weights, bias = np.asarray(weights), np.asarray(bias)
        if bias.ndim != 1 or weights.shape != (self.width, len(bias)):
            raise InputError(
                f"A dense layer on {self.width} values needs weights ({self.width}, n) and a bias "
                f"(n,), and got {weights.shape} and {bias.shape}."
            )
        return Node("dense", len(bias), (self,), (weights, bias))

    def convolved(self, weights: Array, bias: Array, window: Window) -> "Node":
        """Return the feature maps, one after another, for weights (window's taps, maps)."""
        height, width = window.places
        return Node("conv", len(bias) * height * width, (self,), (weights, bias), window)

    def apply(self, activation: str) -> "Node":
        """Apply an activation to each value.

        Args:
            activation: "relu", "tanh" or "sigmoid".

        Returns:
            A node of the same width.

        Raises:
            InputError: If the activation is not known.
        """
        look_up("activation", activation, ACTIVATIONS)
        return Node(activation.lower(), self.width, (self,))

    def join(self, *others: "Node") -> "Node":
        """Set nodes side by side.

        Args:
            *others: The nodes whose values follow this one's.

        Returns:
            A node as wide as all of them together.
        """
        sources = tuple(node for node in (self, *others) if node.width)
        if len(sources) == 1:
            return sources[0]
        return Node("join", sum(node.width for node in sources), sources)

    def __add__(self, other: "Node") -> "Node":
        return self._combine("add", other)

    def __mul__(self, other: "Node") -> "Node":
        return self._combine("multiply", other)

    def _combine(self, operation: str, other: "Node") -> "Node":
        if not isinstance(other, Node) or other.width != self.width:
            found = f"one of {other.width}" if isinstance(other, Node) else repr(other)
            raise InputError(
                f"To {operation}, a node of {self.width} values needs another of that width, and "
                f"got {found}. For constants, use `dense`."
            )
        return Node(operation, self.width, (self, other))


class Graph(NamedTuple):
    """One genome's net."""

    inputs: Node
    memory: Node
    """What came from the step before. Its width is 0 in a net that carries nothing."""
    outputs: Node
    next_memory: Node | None

    def nodes(self) -> list[Node]:
        """Return the nodes that have to be computed, each after its sources."""
        ordered = dict.fromkeys([self.inputs, self.memory])
        waiting = [self.outputs, self.next_memory] if self.next_memory else [self.outputs]
        while waiting:
            missing = [node for node in waiting[-1].sources if node not in ordered]
            if missing:
                waiting.extend(reversed(missing))
            else:
                ordered[waiting.pop()] = None
        return list(ordered)[2:]

    def feature_maps(self) -> dict[Node, tuple[int, int, int]]:
        """Return the nodes that are pictures, with their shapes.

        They are the first convolution's input, and what each one gives after its activation. Or
        they are the input of a glimpse and the glimpse, whose values begin with its window.
        """
        maps: dict[Node, tuple[int, int, int]] = {}
        shapes: dict[Node, tuple[int, int, int]] = {}
        for node in self.nodes():
            if window := node.window:
                maps[node.sources[0]] = (window.channels, window.height, window.width)
                if node.operation == "glimpse":
                    maps[node] = (window.channels, window.kernel, window.kernel)
                else:
                    shapes[node] = (len(node.parameters[1]), *window.places)
            elif node.sources[0] in shapes:
                maps[node] = shapes[node.sources[0]]
        return maps

    def map_names(self) -> list[str]:
        """Return what to call each of the `feature_maps`."""
        names = [
            "Glimpse" if node.operation == "glimpse" else f"Convolution {place}"
            for place, node in enumerate(self.feature_maps())
        ]
        return ["Inputs", *names[1:]] if names else []

    def compute(self, rows: Array) -> dict[Node, Array]:
        """Return the values (..., width) of every node, for `rows` (..., inputs and memory)."""
        values = {
            self.inputs: rows[..., : self.inputs.width],
            self.memory: rows[..., self.inputs.width :],
        }
        for node in self.nodes():
            values[node] = _compute(node, [values[source] for source in node.sources])
        return values


def _compute(node: Node, sources: list[Array]) -> Array:
    result: Array
    match node.operation:
        case "dense":
            weights, bias = node.parameters
            result = sources[0] @ weights + bias
        case "conv" if node.window:
            weights, bias = node.parameters
            by_place = sources[0][..., node.window.patches()] @ weights + bias
            result = by_place.swapaxes(-1, -2).reshape(*by_place.shape[:-2], node.width)
        case "glimpse" if node.window:
            result = glimpse(sources[0], node.parameters[0], node.window[:3], node.window.kernel)
        case "lookup":
            table, strides, starts, highest = node.parameters
            entries = np.floor(np.clip(sources[0], 0, highest)) @ strides + starts
            result = table[entries.astype(np.int64)].sum(axis=-2)
        case "standardise":
            mean, factor = node.parameters
            result = (sources[0] - mean) * factor
        case "join":
            result = np.concatenate(sources, axis=-1)
        case "add":
            result = sources[0] + sources[1]
        case "multiply":
            result = sources[0] * sources[1]
        case "limit":
            result = np.clip(sources[0], -LIMIT, LIMIT)
        case _:
            result = ACTIVATIONS[node.operation](sources[0])
    return result
