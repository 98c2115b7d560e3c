"""Random search: the floor that every algorithm must beat.

Each generation is drawn afresh. The best few so far play again, so that a good draw is not lost
between validations, but nothing is bred from them.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import PopulationAlgorithm, gaussian
from games.contract import Array, Stats


class RandomSearch(PopulationAlgorithm):
    """Draws every gene from N(start, init_sigma²)."""

    name = "random"

    def initial_state(self) -> dict[str, Array]:
        centre = np.zeros(self.genes) if self.start is None else np.array(self.start)
        return {**super().initial_state(), "centre": centre.astype(np.float32)}

    def propose(self, rng: Generator) -> Array:
        genomes = gaussian(rng, self.init_sigma, self.pop, self.genes)
        genomes += self.state["centre"]
        genomes[: len(self.state["survivors"])] = self.state["survivors"]
        return genomes

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        self.keep(self.shortlist, genomes, fitness, rng)
