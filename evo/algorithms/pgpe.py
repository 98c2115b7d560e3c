"""PGPE, after Sehnke et al. (2010), "Parameter-exploring Policy Gradients".

The N genomes are μ ± ε, with ε = σ z, and f is a genome's rank, scaled to lie within ±½:

    gradient of μ = Σ (f₊ − f₋) ε / N
    gradient of σ = Σ (f₊ + f₋ − 2 mean f) (ε² − σ²) / σ / N

The ranks and the mean's step are from Toklu, Liskowski and Srivastava (2020), "ClipUp: A Simple and
Powerful Optimizer for Distribution-based Policy Evolution".
"""

import dataclasses
from typing import Literal

import numpy as np
from numpy.random import Generator

from evo.algorithms.adam import adam_step
from evo.algorithms.bounds import StepSize
from evo.algorithms.distribution import MirroredAlgorithm, length
from evo.algorithms.ranking import ranks
from evo.algorithms.recipes.recipe import Recipe
from games.core.contract import Array, Stats
from games.core.settings import setting

_MOMENTUM = 0.9
_TOP_SPEED = 2  # ClipUp's longest step, in learning rates.
_STEPS_IN_RADIUS = 15  # So many of the longest steps make up ‖σ‖, unless a learning rate is given.
_MOST_CHANGE = 0.2  # Of a σ in one generation, as a share of it.


class PGPE(MirroredAlgorithm):
    """Follows an estimated gradient with its mean, and with a step size for each gene.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2. The step sizes adapt from 4 on.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The first step size of each gene. They adapt from there.
        optimizer: What moves the mean: "clipup" or "adam".
        learning_rate: With ClipUp, half the length of the mean's longest step. With Adam, about
            how far a gene moves in a generation. With None it follows the step sizes, so that the
            mean moves by up to a 15th of a sampled step.
        sigma_learning_rate: The share of its gradient by which a step size moves. With 0 they stay.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²).

    Raises:
        InputError: If an argument is unknown or out of range, or `start` is not a finite array of
            shape (genes,).
    """

    sigma: float = setting(StepSize(0.3, share=0.15), low=1e-6, high=1e6)
    optimizer: Literal["clipup", "adam"] = "clipup"
    learning_rate: float | None = setting(None, above=0, high=1e6)
    sigma_learning_rate: float = setting(0.1, low=0, high=1e6)

    name = "pgpe"
    is_functional = True
    read_only_at_start = ("init_sigma", "sigma")

    def initial_state(self) -> dict[str, Array]:
        zeros = np.zeros((2, self.genes))
        memory = {"moments": zeros} if self.optimizer == "adam" else {"velocity": zeros[0]}
        return super().initial_state() | {"sigmas": np.full(self.genes, self.sigma)} | memory

    def recipe(self, rng: Generator) -> Recipe:
        return dataclasses.replace(super().recipe(rng), scales=self._as_genes(self.state["sigmas"]))

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        count, sigmas = self.pop // 2 * 2, self.state["sigmas"]
        plus, minus = np.split((ranks(fitness[:count]) - 1) / (count - 1) - 0.5, 2)
        # Mean f is 0, and so is the sum of f₊ + f₋. That leaves sums over z and over z².
        weights = np.array([plus - minus, plus + minus]) / count
        of_mean, of_sigmas = sigmas * self._noise(genomes).sums(weights)
        self.state["mean"] = self.state["mean"] + self._step(of_mean)
        most = _MOST_CHANGE * sigmas
        change = np.clip(self.sigma_learning_rate * of_sigmas, -most, most)
        self.state["sigmas"] = self._limited(sigmas + change)

    def diagnostics(self) -> dict[str, float]:
        return {"step_size": float(self.state["sigmas"].mean())}

    def _step(self, gradient: Array) -> Array:
        """Return the mean's step (genes,), and update what the optimizer remembers."""
        state = self.state
        usual_rate: Array | float
        if self.optimizer == "adam":
            step, state["moments"] = adam_step(gradient, state["moments"], self.generation)
            usual_rate = state["sigmas"] / _STEPS_IN_RADIUS
        else:
            velocity = _MOMENTUM * state["velocity"] + gradient / (length(gradient) or 1)
            step = state["velocity"] = velocity / max(length(velocity) / _TOP_SPEED, 1)
            usual_rate = length(state["sigmas"]) / (_TOP_SPEED * _STEPS_IN_RADIUS)
        return (self.learning_rate or usual_rate) * step
