"""Random search: the floor that every algorithm must beat.

Each generation is drawn afresh. The best few so far play again, so that a good draw is not lost
between validations, but nothing is bred from them.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import gaussian
from evo.algorithms.bounds import BoundedAlgorithm
from evo.algorithms.population import PopulationAlgorithm
from games.core.contract import Array, Stats


class RandomSearch(BoundedAlgorithm, PopulationAlgorithm):
    """Draws every gene from N(start, init_sigma²), afresh in each generation.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: The genome (genes,) that the draws are centred on. Without one, that is zero.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The draws are then spread evenly within them, and `start` only plays.
        init_sigma: The standard deviation of each gene.

    Raises:
        InputError: If an argument is unknown or out of range, or `start` is not a finite array of
            shape (genes,).
    """

    name = "random"
    is_functional = True
    read_only_at_start = ()

    def initial_state(self) -> dict[str, Array]:
        centre = np.zeros(self.genes) if self.start is None else np.array(self.start)
        return super().initial_state() | {"centre": centre.astype(np.float32)}

    def propose(self, rng: Generator) -> Array:
        if self.bounds:
            genomes = self._bounds.uniform(self.pop, rng)
        else:
            genomes = gaussian(rng, self.init_sigma, self.pop, self.genes)
            genomes += self.state["centre"]
        genomes[: len(self.state["survivors"])] = self.state["survivors"]
        return genomes

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        self.keep(self.places(), genomes, fitness, rng)

    def adopt(self, genomes: Array, fitness: Array) -> None:
        super().adopt(self.clipped(genomes), fitness)

    def places(self) -> int:
        return self.shortlist
