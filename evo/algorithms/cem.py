"""The noisy cross-entropy method.

After Szita and Lőrincz (2006), "Learning Tetris Using the Noisy Cross-Entropy Method". Each gene is
drawn from N(μ, σ²), and the fittest share of a generation are its elites:

    μ = the mean of the elites
    σ² = their variance + Z

Without the noise Z, the variance collapses long before the mean has arrived.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.bounds import StepSize
from evo.algorithms.distribution import DistributionAlgorithm
from evo.algorithms.ranking import best_first
from evo.algorithms.recipes.recipe import Recipe
from games.core.contract import Array, Stats
from games.core.settings import setting


class CrossEntropy(DistributionAlgorithm):
    """Fits a normal distribution to the fittest genomes, widens it a little, and samples that.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The first step size of each gene. They adapt from there.
        elites: The share of a generation that it learns from: the paper's rho. That is at least
            one genome.
        extra_sigma: Its square, the paper's Z, is added to each gene's variance. So no step size
            falls below it.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²).

    Raises:
        InputError: If an argument is unknown or out of range, or `start` is not a finite array of
            shape (genes,).
    """

    sigma: float = setting(StepSize(0.3, share=0.25), low=1e-6, high=1e6)
    elites: float = setting(0.1, above=0, high=1)
    extra_sigma: float = setting(StepSize(0.03, share=0.01), low=0, high=1e6)

    name = "cem"
    is_functional = True
    read_only_at_start = ("init_sigma", "sigma")

    def initial_state(self) -> dict[str, Array]:
        return super().initial_state() | {"sigmas": np.full(self.genes, self.sigma)}

    def recipe(self, rng: Generator) -> Recipe:
        return self._scaled_recipe(self.state["sigmas"], rng)

    def places(self) -> int:
        return max(round(self.elites * self.pop), 1)

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        weights, sigmas = np.zeros((2, self.pop)), self.state["sigmas"]
        weights[:, best_first(fitness, rng)[: self.places()]] = 1 / self.places()
        # The elites' draws from N(0, 1) have this mean, and this mean square.
        mean, square = self._noise(genomes).sums(weights)
        variances = sigmas**2 * np.maximum(square - mean**2, 0) + self.extra_sigma**2
        self.state["mean"] = self.state["mean"] + sigmas * mean
        self.state["sigmas"] = self._limited(np.sqrt(variances))

    def diagnostics(self) -> dict[str, float]:
        return {"effective_parents": self.places(), "step_size": float(self.state["sigmas"].mean())}
