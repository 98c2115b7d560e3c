"""A hand-made agent, whose genome tunes its constants."""

import dataclasses
import functools

import numpy as np
from numpy.random import Generator

from evo.policies.base import PolicyFunctions, PolicyState
from evo.policies.with_agent import WithAgent
from games.core.contract import Array, Record
from games.core.drawing import Frame
from games.jit.kernel import link


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class HandMadePlayer(WithAgent):
    """Plays an agent by itself. Each gene changes one of its constants, and 0 changes nothing."""

    needs_training = False

    @property
    def genes(self) -> int:
        return self.agent.genes

    @property
    def meaning(self) -> str:
        return f"{self.game.name} with agent={self.agent.name} and {self.agent.genome_meaning}"

    @property
    def label(self) -> str:
        return f"agent={self.agent.label()}"

    def params(self, genomes: Array) -> Array:
        return self.agent.params(genomes[:])

    def first_genome(self, rng: Generator) -> Array:
        return np.zeros(self.genes, np.float32)

    def untrained_genome(self) -> Array:
        return np.zeros(self.genes, np.float32)

    def tuned(self, genome: Array) -> dict[str, float]:
        constants = zip(self.agent.constants(), self.params(genome), strict=True)
        return {name: float(value) for name, value in constants}

    def pictures(self, genome: Array) -> dict[str, Frame]:
        return self.agent.pictures(genome)

    def new_state(self) -> PolicyState:
        return PolicyState(
            memory=self.agent.new_memory(),
            params=np.array(self.params(np.zeros(self.genes))),
            rows=np.zeros((0, 0), np.float32),
            net=None,
        )

    @functools.cached_property
    def functions(self) -> PolicyFunctions:
        decide = self.agent.decide

        @link
        def think(state: Record, tables: Record, policy_state: PolicyState, values: Array) -> None:
            decide(state, tables, None, policy_state.params, policy_state.memory, values)

        return self.agent_functions(think)
