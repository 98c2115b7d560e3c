"""A net that first standardises its inputs, by statistics that are gathered as it plays.

Its genome is that of the net inside, and then a *scale*: each input's mean, each input's deviation,
and the number of steps that those are from. So a genome has all that it needs wherever it goes.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.nets.base import Diagram, Layer, Net, Workspace
from evo.nets.graph import Node
from games.contract import Array
from games.kernel import Function, link
from games.settings import context

LEAST_DEVIATION = 1e-6
"""An input that has varied less than this is only shifted, and not stretched."""


class Gathering(NamedTuple):
    """The workspace's settings. Its `weights` are the means, and then what to multiply by."""

    inner: Workspace
    sums: Array
    """float64 (2, inputs): the sums of each input's distance from its mean, and of its square."""


class Standardised(Net):
    """No config names it: `observer.scale=running` puts it around the run's net."""

    inner: Net = context()

    @property
    def scale_genes(self) -> int:
        """The length of a scale."""
        return 2 * self.inputs + 1

    @property
    def genes(self) -> int:
        return self.inner.genes + self.scale_genes

    @property
    def carried(self) -> int:
        return self.inner.carried

    @property
    def meaning(self) -> str:
        return f"{self.inner.meaning}, under observer.scale=running"

    def first_scale(self) -> Array:
        """Return the scale before any step, which changes nothing."""
        return np.concatenate([np.zeros(self.inputs), np.ones(self.inputs), [0]], dtype="f4")

    def scale_after(self, scale: Array, steps: float, sums: Array) -> Array:
        """Return a scale with further steps taken in, whose `Gathering.sums` are given."""
        mean, deviation, (before,) = self._parts(scale.astype(float))
        total = before + steps
        # The sums are of distances from the old mean, to which the earlier steps add 0.
        shift, mean_square = sums.reshape(2, self.inputs) / total
        variance = np.maximum(deviation**2 * before / total + mean_square - shift**2, 0)
        return np.concatenate([mean + shift, np.sqrt(variance), [total]], dtype="f4")

    def _parts(self, scale: Array) -> list[Array]:
        """Return a scale's means, its deviations, and its number of steps."""
        return np.split(scale, [self.inputs, 2 * self.inputs])

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node | tuple[Node, Node]:
        own, scale = np.split(genome, [self.inner.genes])
        mean, deviation, _ = self._parts(scale)
        factor = 1 / np.where(deviation > LEAST_DEVIATION, deviation, 1)
        standardised = Node("standardise", self.inputs, (inputs,), (mean, factor))
        return self.inner.graph(own, standardised, memory)

    def first_genome(self, rng: Generator) -> Array | None:
        own = self.inner.first_genome(rng)
        return None if own is None else np.concatenate([own, self.first_scale()])

    def genome_from(self, other: Net, genome: Array) -> Array | None:
        if not isinstance(other, Standardised):
            return None
        own, scale = np.split(genome, [other.inner.genes], axis=-1)
        moved = self.inner.genome_from(other.inner, own)
        return None if moved is None else np.concatenate([moved, scale], axis=-1)

    def genome_of_layers(self, layers: Sequence[Layer]) -> Array:
        """Return the genome of some layers, with the first scale."""
        return np.concatenate([self.inner.genome_of_layers(layers), self.first_scale()])

    def sizes_of(self, genomes: Array) -> dict[str, Array]:
        return self.inner.sizes_of(genomes[:, : self.inner.genes])

    def diagram_of(self, genome: Array) -> Diagram:
        return self.inner.diagram_of(genome[: self.inner.genes])

    def new_workspace(self, rows: int) -> Workspace:
        inner = self.inner.new_workspace(rows)
        return inner._replace(
            inputs=np.zeros((rows, self.inputs + self.carried), np.float32),
            weights=np.zeros((2, self.inputs), np.float32),
            settings=Gathering(inner, np.zeros((2, self.inputs))),
        )

    @property
    def load(self) -> Any:
        return _kernels(self.inner.load, self.inner.forward)[0]

    @property
    def forward(self) -> Any:
        return _kernels(self.inner.load, self.inner.forward)[1]


@functools.lru_cache(maxsize=16)
def _kernels(load_inner: Function, forward_inner: Function) -> tuple[Function, Function]:
    @link
    def load(work: Workspace, genome: Array) -> None:
        inputs = work.weights.shape[1]
        first = len(genome) - 2 * inputs - 1
        load_inner(work.settings.inner, genome[:first])
        for index in range(inputs):
            deviation = genome[first + inputs + index]
            work.weights[0, index] = genome[first + index]
            work.weights[1, index] = np.float32(1) / deviation if deviation > LEAST_DEVIATION else 1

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
