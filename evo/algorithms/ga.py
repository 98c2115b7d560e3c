"""The genetic algorithm (Holland, 1975; Goldberg, 1989).

The fittest share of each generation survives and plays again. Selection picks pairs of survivors,
and each pair has two children, crossed over and mutated, until the population is full.
"""

from typing import Literal

import numpy as np
from numpy.random import Generator

from evo.algorithms import operators, ranking
from evo.algorithms.base import PopulationAlgorithm, gaussian
from games.contract import Array, Stats
from games.settings import setting

_GENES_AT_ONCE = 2**18  # Children are bred in pieces that stay in the processor's cache.


class GeneticAlgorithm(PopulationAlgorithm):
    """Selection, crossover and mutation. `conf/algo/ga.yaml` explains the settings."""

    selection: Literal["roulette", "tournament", "rank"] = "roulette"
    tournament_size: int = setting(3, low=1, high=1000)
    survivors: float = setting(0.5, above=0, high=1)
    crossover: Literal["one_point", "two_point", "uniform", "sbx"] = "one_point"
    crossover_rate: float = setting(0.7, low=0, high=1)
    mutation: Literal["gaussian", "reset"] = "gaussian"
    mutation_rate: float = setting(0.1, low=0, high=1)
    sigma: float = setting(0.2, low=0, high=1e6)

    name = "ga"

    def propose(self, rng: Generator) -> Array:
        survivors = self.state["survivors"]
        if len(survivors) == 0:
            return gaussian(rng, self.init_sigma, self.pop, self.genes)
        genomes = np.empty((self.pop, self.genes), np.float32)
        genomes[: len(survivors)] = survivors
        children = genomes[len(survivors) :]
        pairs = rng.choice(len(survivors), ((len(children) + 1) // 2, 2), p=self._chances())
        piece = max(_GENES_AT_ONCE // self.genes, 1)
        for first in range(0, len(pairs), piece):
            places = children[2 * first : 2 * (first + piece)]
            places[:] = self._breed(survivors[pairs[first : first + piece]], rng)[: len(places)]
        return genomes

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        count = min(max(int(self.pop * self.survivors + 0.5), 1), self.pop - 1)
        self.keep(count, genomes, fitness, rng)

    def diagnostics(self) -> dict[str, float]:
        return {"effective_parents": ranking.effective_number(self._chances())}

    def _chances(self) -> Array:
        fitness = self.state["fitness"]
        if self.selection == "tournament":
            return ranking.tournament(fitness, self.tournament_size)
        if self.selection == "rank":
            return ranking.rank(fitness)
        return ranking.roulette(fitness)

    def _breed(self, pairs: Array, rng: Generator) -> Array:
        """Turn copies of parents (pairs, 2, genes) into children (2 × pairs, genes)."""
        crossed = rng.random(len(pairs)) < self.crossover_rate
        cross = operators.CROSSOVERS[self.crossover]
        pairs[crossed, 0], pairs[crossed, 1] = cross(pairs[crossed, 0], pairs[crossed, 1], rng)
        genes = pairs.reshape(-1)
        picked = np.flatnonzero(rng.random(len(genes), np.float32) < self.mutation_rate)
        genes[picked] = operators.MUTATIONS[self.mutation](genes[picked], self.sigma, rng)
        return genes.reshape(-1, self.genes)
