"""`observer.scale=running`: a net whose inputs are standardised by statistics from training.

The *scale* is each input's mean, each input's deviation, and the number of rows that those are
from. It is the player's `statistics`, and no part of a genome.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from evo.nets.base import Diagram, Layer, Net, Workspace
from evo.nets.graph import Node
from evo.plugins.allowed import AllowedCode, Section
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from evo.policies.search import SearchPlayer
from evo.policies.with_net import WithNet
from games.core.contract import Agent, Array, Observer
from games.core.errors import InputError
from games.core.settings import Configurable, context
from games.jit.kernel import Function, is_plain, link

SCALE_KEY, RUNNING = "scale", "running"

LEAST_DEVIATION = 1e-6
"""An input that has varied less than this is only shifted, and not stretched."""


class Standardised(Net):
    """Standardises the inputs of the net inside. No config names it.

    Its workspace has the means and the factors as `weights`, and the inner one as `settings`.
    """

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
            settings=inner,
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
        load_inner(work.settings, genome)

    if is_plain(forward_inner):

        def forward_in_numpy(work: Workspace, count: int) -> None:
            (means, factors), rows = work.weights, work.settings.inputs[:count]
            rows[:, : work.inputs.shape[1]] = work.inputs[:count]
            rows[:, : len(means)] = (rows[:, : len(means)] - means) * factors
            forward_inner(work.settings, count)

        return load, forward_in_numpy

    @link
    def forward(work: Workspace, count: int) -> None:
        inner = work.settings
        inputs = work.weights.shape[1]
        for row in range(count):
            for index in range(inputs):
                distance = work.inputs[row, index] - work.weights[0, index]
                inner.inputs[row, index] = distance * work.weights[1, index]
            for index in range(inputs, work.inputs.shape[1]):
                inner.inputs[row, index] = work.inputs[row, index]
        forward_inner(inner, count)

    return load, forward


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Scaled(WithNet):
    """What the players with a running scale share. `rollout/gathering.py` gathers what they see."""

    net: Standardised

    @property
    def measures(self) -> int:
        return self.game.measures + 2 * self.net.inputs + 1

    def parts(self) -> dict[str, Configurable]:
        return super().parts() | {"net": self.net.inner}

    def part_functions(self) -> dict[str, Any]:
        return super().part_functions() | {"observe": self.observer.observe}

    def sections(self) -> dict[str, Section]:
        sections = super().sections()
        sections["observer"][SCALE_KEY] = RUNNING
        return sections

    @property
    def statistics(self) -> Array:
        return self.net.scale

    def with_statistics(self, statistics: Array) -> Self:
        if np.array_equal(statistics, self.statistics):
            return self
        player = dataclasses.replace(self, net=Standardised.around(self.net.inner, statistics))
        vars(player).update(vars(self) | vars(player))  # Only its state holds the scale.
        return player

    def put_statistics(self, policy_state: PolicyState) -> None:
        work: Any = policy_state.net
        work.weights[:] = self.net.means_and_factors()


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ScaledPlayer(Scaled, DirectPlayer):
    """A net on an observer, under a running scale."""

    @functools.cached_property
    def skips_laps(self) -> bool:
        """Every step counts towards the scale, so each must be played."""
        return False

    @property
    def bare_net(self) -> Net:
        return self.net.inner


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ScaledSearch(Scaled, SearchPlayer):
    """A net inside a search, under a running scale."""

    def new_state(self) -> PolicyState:
        """Its `memory` is the agent's, so a compiled loop finds the observer's as `scratch`."""
        state = super().new_state()
        if self.plain_parts or state.net is None:
            return state
        return state._replace(net=state.net._replace(scratch=self.observer.new_memory()))


def scaled_player(observer: Observer, net: Net, search: Agent | None, code: AllowedCode) -> Scaled:
    """Return a player before its first step, or raise InputError if a scale does not suit it."""
    if objection := net.objection_to_scale:
        raise InputError(f"observer.scale=running does not fit net={net.name}, which {objection}.")
    if not hasattr(observer, "observe"):
        raise InputError(
            f"observer.scale=running measures what `observe` writes, and observer={observer.name} "
            "has none."
        )
    parts: dict[str, Any] = {"observer": observer, "net": Standardised.around(net), "code": code}
    if search is None:
        return ScaledPlayer(game=observer.game, **parts)
    return ScaledSearch(game=observer.game, agent=search, **parts)
