"""An evolution strategy that follows an estimated gradient.

After Salimans et al. (2017), "Evolution Strategies as a Scalable Alternative to Reinforcement
Learning": mirrored samples, ranks in place of fitness, and Adam.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from evo.algorithms.adam import adam_step
from evo.algorithms.bounds import StepSize
from evo.algorithms.distribution import MirroredAlgorithm
from evo.algorithms.ranking import ranks
from games.core.contract import Array, Stats
from games.core.errors import InputError
from games.core.settings import setting


class EvolutionStrategy(MirroredAlgorithm):
    """Tries each random step and its opposite, and moves the mean towards the better ones.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The size of the sampled steps.
        learning_rate: About how far a gene moves in a generation.
        weight_decay: The pull of each gene towards 0, as a share of the learning rate.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²).

    Raises:
        InputError: If an argument is unknown or out of range, or `start` is not a finite array of
            shape (genes,).
    """

    sigma: float = setting(StepSize(0.1, share=0.05), low=1e-6, high=1e6)
    learning_rate: float = setting(StepSize(0.03, share=0.01), above=0, high=1e6)
    weight_decay: float = setting(0.0, low=0, high=1)

    name = "es"
    is_functional = True

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        super().check_fit(settings, genes, stats)
        if settings["learning_rate"] * settings["weight_decay"] > 1:
            raise InputError(
                "algo.learning_rate times algo.weight_decay must be at most 1, or the decay would "
                "pull a gene past 0."
            )

    def initial_state(self) -> dict[str, Array]:
        return super().initial_state() | {"moments": np.zeros((2, self.genes))}

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        pairs = self.pop // 2
        scaled_ranks = ranks(fitness[: 2 * pairs]) / (2 * pairs)
        plus_ranks, minus_ranks = np.split(scaled_ranks, 2)
        gradient = self._noise(genomes).sums((plus_ranks - minus_ranks)[None])[0] / pairs
        step, self.state["moments"] = adam_step(gradient, self.state["moments"], self.generation)
        pull = self.weight_decay * (self.state["mean"] - self.unfolded(np.zeros(self.genes)))
        self.state["mean"] = self.state["mean"] + self.learning_rate * (step - pull)
