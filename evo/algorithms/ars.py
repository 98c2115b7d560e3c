"""Augmented Random Search: Algorithm 2 of Mania, Guy and Recht (2018)."""

import numpy as np
from numpy.random import Generator

from evo.algorithms.bounds import StepSize
from evo.algorithms.distribution import MirroredAlgorithm
from evo.algorithms.ranking import best_first
from games.core.contract import Array, Stats
from games.core.settings import setting


class ARS(MirroredAlgorithm):
    """Tries each random direction both ways, and steps along those that did best either way.

    The step is divided by the deviation of their fitness, so the scale of that has no effect.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2. It is twice the paper's N.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The size of the sampled steps: the paper's nu.
        learning_rate: The size of the mean's step: its alpha.
        top: How many directions count: its b. With None, the better half does.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²). The paper has
            0, which only suits a net without hidden layers.

    Raises:
        InputError: If an argument is unknown or out of range, or `start` is not a finite array of
            shape (genes,).
    """

    sigma: float = setting(StepSize(0.05, share=0.025), low=1e-6, high=1e6)
    learning_rate: float = setting(StepSize(0.02, share=0.01), above=0, high=1e6)
    top: int | None = setting(None, low=1)
    init_sigma: float = StepSize(0.1, share=0.05)

    name = "ars"
    is_functional = True

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        pairs = self.pop // 2
        # Fitness is scaled only so that no square overflows. That cancels in the step.
        both_ways = fitness[: 2 * pairs].reshape(2, pairs) / (np.abs(fitness).max() or 1)
        top = best_first(both_ways.max(axis=0), rng)[: self.top or max(pairs // 2, 1)]
        deviation = both_ways[:, top].std()
        if deviation == 0:
            return
        weights = np.zeros(pairs)
        weights[top] = (both_ways[0, top] - both_ways[1, top]) / (len(top) * deviation)
        (step,) = self._noise(genomes).sums(weights[None])
        self.state["mean"] = self.state["mean"] + self.learning_rate * step
