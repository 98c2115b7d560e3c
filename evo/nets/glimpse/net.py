"""The glimpse net. Its kernels are imported late, because they import Numba."""

from typing import Literal

import numpy as np

from evo.nets.base import Net, Workspace
from evo.nets.dense.net import FeedForward
from evo.nets.graph import Node, Window
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import context, setting
from games.jit.kernel import late_kernel


class Glimpse(Net):
    """Picks one cell of a picture, and gives dense layers the window around it.

    A cell's salience is the sum over the channels of its value, times the channel's weight, over
    the number of cells that the channel fills. So what is rare stands out. The genome holds each
    channel's weight less 1, and then the dense layers as `FeedForward` has them.
    """

    shape: tuple[int, int, int] = context()
    """The observer's: its channels, its height and its width."""

    radius: int = setting(2, low=0, high=255)
    hidden: tuple[int, ...] = setting((), low=1, high=65536)
    activation: Literal["relu", "tanh", "sigmoid"] = "relu"

    name = "glimpse"
    asks_observer = ("shape",)
    objection_to_scale = "needs an empty cell to be 0"
    load = late_kernel("evo.nets.glimpse.kernels", "load")
    forward = late_kernel("evo.nets.glimpse.kernels", "forward")

    def __post_init__(self) -> None:
        super().__post_init__()
        channels, height, width = self.shape
        if self.radius >= max(height, width):
            raise InputError(
                f"net.radius={self.radius} is too large for a picture of {height}×{width}. With "
                f"{max(height, width) - 1}, it sees all of that from any cell."
            )
        self.window = Window(*self.shape, kernel=2 * self.radius + 1, stride=1)
        self.dense = FeedForward(
            inputs=self.window.taps + height + width + channels,
            outputs=self.outputs,
            hidden=self.hidden,
            activation=self.activation,
        )
        """The layers that follow the glimpse."""

    @property
    def genes(self) -> int:
        return self.window.channels + self.dense.genes

    @property
    def meaning(self) -> str:
        picture = "×".join(map(str, self.shape))
        return f"a glimpse of radius {self.radius} on {picture}, and then {self.dense.meaning}"

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node | tuple[Node, Node]:
        own, of_layers = np.split(genome, [self.window.channels])
        seen = Node("glimpse", self.dense.inputs, (inputs,), (1 + own,), self.window)
        return self.dense.graph(of_layers, seen, memory)

    def new_workspace(self, rows: int) -> Workspace:
        from evo.nets.glimpse.kernels import new_workspace

        return new_workspace(self.window, self.dense.new_workspace(rows))
