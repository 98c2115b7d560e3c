"""No search, but a count: of how often play has marked each place, as by dying there."""

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import Algorithm
from games.core.contract import Array, Stats

MARKS = "marked places"
"""The key under which it finds the game's marks: (genomes, episodes, marks)."""


class Tally(Algorithm):
    """Gene i counts the marks of place i. It trains the agents whose genome is such a map."""

    name = "tally"
    is_functional = True
    fewest = 1
    searches = False
    why_no_bounds = "its genes are counts"

    def initial_state(self) -> dict[str, Array]:
        counts = np.zeros(self.genes) if self.start is None else np.array(self.start, float)
        return {"counts": counts}

    def propose(self, rng: Generator) -> Array:
        return np.tile(self.state["counts"], (self.pop, 1))

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        places = stats[MARKS][0].astype(np.int64)  # All genomes are alike, and play the same games.
        new_counts = np.bincount(places[places >= 0], minlength=self.genes)
        self.state["counts"] = self.state["counts"] + new_counts

    def candidates(self) -> Array:
        return self.state["counts"][None].astype(np.float32)
