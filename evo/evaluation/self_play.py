"""The part around the evaluator that has a generation meet itself, and a hall of past champions."""

import dataclasses

import numpy as np

from evo.evaluation.request import Evaluates, Pending, Request, Result
from evo.policies.base import Individual
from games.core.contract import Array

_OPPONENTS_STREAM = 8  # Each use of the run's seed has a number of its own.


@dataclasses.dataclass(frozen=True)
class Hall:
    """The best candidate of each validation so far, or an even spread of those."""

    state: dict[str, Array]
    """It keeps its arrays here, the oldest member first."""
    size: int

    @property
    def members(self) -> list[Individual]:
        """The oldest comes first."""
        return self._read("hall.genomes", "hall.statistics")

    @property
    def champion(self) -> list[Individual]:
        """The run's champion, once there is one."""
        return self._read("hall.champion", "hall.champion_statistics")

    def _read(self, genomes: str, statistics: str) -> list[Individual]:
        return list(map(Individual, self.state.get(genomes, ()), self.state.get(statistics, ())))

    def spread(self, most: int) -> list[Individual]:
        """Return at most so many members, evenly from the latest back to the first."""
        members = self.members
        places = np.linspace(len(members) - 1, 0, min(most, len(members))).round().astype(int)
        return [members[place] for place in places[::-1]]

    def add(self, member: Individual, generation: int) -> None:
        """Add a member.

        Past `size`, one is dropped: the one that leaves the smallest gap in time. So the first and
        the latest stay, and no part of the run is forgotten.
        """
        members = [*self.members, member]
        generations = np.array([*self.state.get("hall.generations", ()), generation], np.int64)
        if len(members) > self.size:
            leaving = 1 + int(np.argmin(generations[2:] - generations[:-2]))
            generations = np.delete(generations, leaving)
            del members[leaving]
        self.state["hall.genomes"] = np.array([one.genome for one in members])
        self.state["hall.statistics"] = np.array([one.statistics for one in members])
        self.state["hall.generations"] = generations

    def crown(self, champion: Individual) -> None:
        """Note the run's champion."""
        self.state["hall.champion"] = champion.genome[None]
        self.state["hall.champion_statistics"] = champion.statistics[None]


@dataclasses.dataclass(frozen=True)
class SelfPlay:
    """Adds an opponent for each pair of episodes that the fixed opponents leave over."""

    evaluator: Evaluates
    hall: Hall
    share: float
    """The share of them that come from the hall. The rest are of the generation itself."""
    seed: int
    """The run's."""

    def submit(self, request: Request) -> Pending[Result]:
        """Start the episodes of a generation."""
        rng = np.random.default_rng([self.seed, _OPPONENTS_STREAM, request.generation])
        count = max(len(request.seeds) // 2 - len(request.player.opponents), 1)
        members = self.hall.members
        from_hall = int(self.share * count + rng.random()) if members else 0
        past = [members[index] for index in _drawn(len(members), from_hall, rng)]
        own = request.genomes[_drawn(len(request.genomes), count - from_hall, rng)]
        statistics = request.player.statistics if request.statistics is None else request.statistics
        present = [Individual(genome, statistics) for genome in own]
        return self.evaluator.submit(request._replace(opponents=past + present))


def _drawn(size: int, count: int, rng: np.random.Generator) -> Array:
    """Return so many indices, of which none comes again before all have come."""
    return np.resize(rng.permutation(size), count)
