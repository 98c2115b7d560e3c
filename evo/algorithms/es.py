"""An evolution strategy that follows an estimated gradient.

After Salimans et al. (2017), "Evolution Strategies as a Scalable Alternative to Reinforcement
Learning": mirrored samples, ranks in place of fitness, and Adam.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.adam import adam_step
from evo.algorithms.base import DistributionAlgorithm, gaussian
from evo.algorithms.ranking import ranks
from games.contract import Array, Stats
from games.settings import setting


class EvolutionStrategy(DistributionAlgorithm):
    """Tries each random step and its opposite, and moves the mean towards the better ones."""

    sigma: float = setting(0.1, low=1e-6, high=1e6)
    learning_rate: float = setting(0.03, above=0, high=1)
    weight_decay: float = setting(0.0, low=0, high=1)

    name = "es"

    def initial_state(self) -> dict[str, Array]:
        return {**super().initial_state(), "moments": np.zeros((2, self.genes))}

    def propose(self, rng: Generator) -> Array:
        """In an odd population, the last genome is the mean itself."""
        steps = gaussian(rng, self.sigma, self.pop // 2, self.genes)
        genomes = np.vstack([steps, -steps, np.zeros((self.pop % 2, self.genes), np.float32)])
        genomes += self.state["mean"].astype(np.float32)
        return genomes

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        pairs = self.pop // 2
        forth, back = np.split(ranks(fitness[: 2 * pairs]) / (2 * pairs), 2)
        steps = (genomes[:pairs] - genomes[pairs : 2 * pairs]) / (2 * self.sigma)
        gradient = (forth - back) @ steps / pairs
        step, self.state["moments"] = adam_step(gradient, self.state["moments"], self.generation)
        pull = self.weight_decay * self.state["mean"]
        self.state["mean"] = self.state["mean"] + self.learning_rate * (step - pull)
