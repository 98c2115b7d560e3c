"""`observer.scale=running`: a net whose inputs are standardised by statistics from training.

The *scale* is each input's mean, each input's deviation, and the number of steps that those are
from. It is the player's `statistics`, and no part of a genome.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from evo.nets.base import Diagram, Layer, Net, Workspace
from evo.nets.graph import Node
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from games.core.contract import Array
from games.core.settings import Configurable, context
from games.jit.kernel import Function, link

LEAST_DEVIATION = 1e-6
"""An input that has varied less than this is only shifted, and not stretched."""


class _Gathering(NamedTuple):
    """The workspace's settings. Its `weights` are the means, and then what to multiply by."""

    inner: Workspace
    sums: Array
    """float64 (2, inputs): the sums of each input's distance from its mean, and of its square."""


class Standardised(Net):
    """Standardises the inputs of the net inside. No config names it."""

    inner: Net = context()
    scale: Array = context()

    @classmethod
    def around(cls, inner: Net, scale: Array | None = None) -> Self:
        """Return a net under a scale. The scale before any step changes nothing."""
        if scale is None:
            scale = np.repeat(np.array([0, 1, 0], np.float32), [inner.inputs, inner.inputs, 1])
        net = cls(inputs=inner.inputs, outputs=inner.outputs, inner=inner, scale=scale)
        vars(net)["name"] = inner.name  # Messages name the net that the user knows.
        return net

    @property
    def genes(self) -> int:
        return self.inner.genes

    @property
    def carried(self) -> int:
        return self.inner.carried

    @property
    def has_graph(self) -> bool:
        return self.inner.has_graph

    @property
    def forward_pass(self) -> Any:
        return self.forward

    @property
    def meaning(self) -> str:
        return f"{self.inner.meaning}, under observer.scale=running"

    def means_and_factors(self) -> tuple[Array, Array]:
        """Return what is subtracted from each input, and what the rest is multiplied by."""
        mean, deviation = self.scale[:-1].reshape(2, self.inputs)
        return mean, 1 / np.where(deviation > LEAST_DEVIATION, deviation, 1)

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node | tuple[Node, Node]:
        standardised = Node("standardise", self.inputs, (inputs,), self.means_and_factors())
        return self.inner.graph(genome, standardised, memory)

    def first_genome(self, rng: Generator) -> Array | None:
        return self.inner.first_genome(rng)

    def genome_from(self, other: Net, genome: Array) -> Array | None:
        if not isinstance(other, Standardised):
            return None
        return self.inner.genome_from(other.inner, genome)

    def genome_of_layers(self, layers: Sequence[Layer]) -> Array:
        return self.inner.genome_of_layers(layers)

    def sizes_of(self, genomes: Array) -> dict[str, Array]:
        return self.inner.sizes_of(genomes)

    def diagram_of(self, genome: Array) -> Diagram:
        return self.inner.diagram_of(genome)

    def new_workspace(self, rows: int) -> Workspace:
        inner = self.inner.new_workspace(rows)
        return inner._replace(
            inputs=np.zeros((rows, self.inputs + self.carried), np.float32),
            weights=np.array(self.means_and_factors(), np.float32),
            settings=_Gathering(inner, np.zeros((2, self.inputs))),
        )

    @property
    def load(self) -> Any:
        return _kernels(self.inner.load, self.inner.forward_pass)[0]

    @property
    def forward(self) -> Any:
        return _kernels(self.inner.load, self.inner.forward_pass)[1]


@functools.lru_cache(maxsize=16)
def _kernels(load_inner: Function, forward_inner: Function) -> tuple[Function, Function]:
    @link
    def load(work: Workspace, genome: Array) -> None:
        load_inner(work.settings.inner, genome)

    @link
    def forward(work: Workspace, count: int) -> None:
        inner, sums = work.settings
        inputs = work.weights.shape[1]
        for row in range(count):
            for index in range(inputs):
                distance = work.inputs[row, index] - work.weights[0, index]
                sums[0, index] += distance
                sums[1, index] += np.float64(distance) ** 2
                inner.inputs[row, index] = distance * work.weights[1, index]
            for index in range(inputs, work.inputs.shape[1]):
                inner.inputs[row, index] = work.inputs[row, index]
        forward_inner(inner, count)

    return load, forward


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ScaledPlayer(DirectPlayer):
    """Gathers statistics of all that it sees. It is only played from Python."""

    net: Standardised

    @property
    def measures(self) -> int:
        return self.game.measures + 2 * self.net.inputs

    def parts(self) -> dict[str, Configurable]:
        return super().parts() | {"net": self.net.inner}

    @property
    def statistics(self) -> Array:
        return self.net.scale

    def with_statistics(self, statistics: Array) -> Self:
        if np.array_equal(statistics, self.statistics):
            return self
        player = dataclasses.replace(self, net=Standardised.around(self.net.inner, statistics))
        vars(player).update(vars(self) | vars(player))  # Only its state holds the scale.
        return player

    def report_statistics(self, policy_state: PolicyState, out: Array) -> None:
        work: Any = policy_state.net
        out[:] = work.settings.sums.ravel()
        work.settings.sums[:] = 0
