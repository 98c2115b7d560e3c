"""The convolutional net. Its kernels are imported late, because they import Numba."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from evo.nets.base import Layer, Net, ThreadPass, Workspace
from evo.nets.graph import Node, Window
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import context, setting


class Convolutional(Net):
    """Convolutions without padding, and then dense layers. Each but the last has the activation.

    The genome holds, for each layer, a row-major inputs × outputs matrix and then the bias. The
    inputs of a convolution are those under its window: by channel, then row, then column. The first
    dense layer takes the last feature maps in that order too.
    """

    shape: tuple[int, int, int] = context()
    """The observer's: its channels, its height and its width."""

    channels: tuple[int, ...] = setting((8,), low=1, high=4096)
    kernel: tuple[int, ...] = setting((3,), low=1, high=64)
    stride: tuple[int, ...] = setting((1,), low=1, high=64)
    hidden: tuple[int, ...] = setting((16,), low=1, high=65536)
    activation: Literal["relu", "tanh", "sigmoid"] = "relu"

    name = "conv"
    asks_observer = ("shape",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.channels:
            raise InputError("net.channels=[] leaves net=conv no convolution. Give it one.")
        for name in ("kernel", "stride"):
            if len(getattr(self, name)) not in (1, len(self.channels)):
                raise InputError(f"net.{name} needs one number, or one for each of net.channels.")
        self.windows = self._windows()
        """How each convolution moves over its input."""

    def _windows(self) -> list[Window]:
        windows = []
        shape = self.shape
        for number, (channels, kernel, stride) in enumerate(
            np.broadcast(self.channels, self.kernel, self.stride), start=1
        ):
            window = Window(*shape, kernel=int(kernel), stride=int(stride))
            if window.kernel > min(window.height, window.width):
                raise InputError(
                    f"net.kernel={kernel} is too large for convolution {number}, whose input is "
                    f"{window.height}×{window.width}. Use a smaller kernel or stride."
                )
            windows.append(window)
            shape = (int(channels), *window.places)
        return windows

    @property
    def matrices(self) -> list[tuple[int, int]]:
        """The inputs and the outputs of each layer's matrix."""
        flattened = self.channels[-1] * math.prod(self.windows[-1].places)
        inputs = [*(window.taps for window in self.windows), flattened, *self.hidden]
        return list(zip(inputs, [*self.channels, *self.hidden, self.outputs], strict=True))

    @property
    def genes(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in self.matrices)

    @property
    def meaning(self) -> str:
        convolutions = ", ".join(
            f"{channels} of {window.kernel}×{window.kernel} by {window.stride}"
            for channels, window in zip(self.channels, self.windows, strict=True)
        )
        picture = "×".join(map(str, self.shape))
        dense = "-".join(map(str, (*self.hidden, self.outputs)))
        return f"a {self.activation} conv net on {picture}, with {convolutions}, and then {dense}"

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node:
        node, start = inputs, 0
        for number, (taps, outputs) in enumerate(self.matrices):
            block = genome[start : start + (taps + 1) * outputs].reshape(taps + 1, outputs)
            start += block.size
            if number:
                node = node.apply(self.activation)
            if number < len(self.windows):
                node = node.convolved(block[:-1], block[-1], self.windows[number])
            else:
                node = node.dense(block[:-1], block[-1])
        return node

    def genome_of_layers(self, layers: Sequence[Layer]) -> Array:
        if [layer.weights.shape for layer in layers] != self.matrices:
            raise InputError(f"its layers are not those of {self.meaning}.")
        parts = [part.ravel() for layer in layers for part in (layer.weights, layer.bias)]
        return np.concatenate(parts, dtype="f4")

    @property
    def load(self) -> Any:
        from evo.nets.conv import kernels

        return kernels.load

    @property
    def forward(self) -> Any:
        from evo.nets.conv import kernels

        return kernels.forward

    def new_workspace(self, rows: int) -> Workspace:
        from evo.nets.conv.kernels import new_workspace

        return new_workspace(self.windows, self.matrices, self.activation, rows)

    def thread_pass(self) -> ThreadPass | None:
        from evo.nets.dense.threads import thread_pass

        if not self.has_kernels_of(Convolutional):
            return super().thread_pass()
        inputs, outputs = zip(*self.matrices, strict=True)
        windows = [*self.windows, *map(Window.dense, inputs[len(self.windows) :])]
        return thread_pass(list(zip(windows, outputs, strict=True)), self.activation)
