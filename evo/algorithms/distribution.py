"""The bases of the algorithms that sample around a mean."""

import dataclasses
import math
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from evo.algorithms.bounds import BoundedAlgorithm, StepSize, spread_limits
from evo.algorithms.recipes.breeding import Operators
from evo.algorithms.recipes.noise import Noise, Spread, on_this_core
from evo.algorithms.recipes.recipe import Recipe, children, copies
from games.core.contract import Array
from games.core.settings import setting

_LARGEST = 1e37  # A few deviations beyond it still fit in a float32.


class DistributionAlgorithm(BoundedAlgorithm):
    """An algorithm that samples around a mean. The mean is its one candidate.

    With bounds, the mean and its samples are points without any, which `Bounds.fold` makes genomes.
    """

    init_sigma: float = setting(StepSize(0.3, share=0.15), low=0, high=1e6)

    read_only_at_start: ClassVar[tuple[str, ...]] = ("init_sigma",)
    reads_stats = False
    starts_evenly = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._spread_sums: Spread = on_this_core

    def use_workers(self, spread: Spread) -> None:
        self._spread_sums = spread

    def initial_state(self) -> dict[str, Array]:
        if self.start is not None:
            return {"mean": self.unfolded(np.array(self.start, np.float64))}
        # The mean is random because, in a deep net of zeros, no weight has any effect by itself.
        return {"mean": self.first_points(self.init_sigma, self.genes)}

    def propose(self, rng: Generator) -> Array:
        return self.folded(self._sample(rng))

    def candidates(self) -> Array:
        return self.folded(self.state["mean"][None]).astype(np.float32)

    def _sample(self, rng: Generator) -> Array:
        """Draw a generation's points (pop, genes)."""
        return self.recipe(rng)[:]

    def _points_of(self, genomes: Array) -> Array:
        """Return the points that this generation's genomes were made from."""
        return self._sample(self.asking_rng()) if self.bounds else genomes

    def _scaled_recipe(self, sigmas: Array, rng: Generator) -> Recipe:
        """Return the recipe for samples around the mean, with these step sizes (genes,)."""
        recipe = Recipe.around(self._as_genes(self.state["mean"]), self.current_pop, 1, rng)
        return dataclasses.replace(recipe, scales=self._as_genes(sigmas))

    def _noise(self, genomes: Array) -> Noise:
        """Return the draws (pop, genes) that this generation's genomes were made from."""
        recipe = self.recipe(self.asking_rng())
        if self.is_unaltered():
            return Noise(recipe, self._spread_sums)
        # A subclass may have proposed other genomes.
        return Noise(self._draws_of(self._points_of(genomes) - self.state["mean"], recipe))

    def _draws_of(self, steps: Array, recipe: Recipe) -> Array:
        """Return the draws (any, genes) with which a recipe would take these steps."""
        sigmas = recipe.scales if len(recipe.scales) else recipe.operators.sigma
        return np.asarray(steps, np.float64) / sigmas

    def _limited(self, sigmas: Array) -> Array:
        """Return step sizes that neither vanish nor overflow, nor wrap around the bounds."""
        return np.clip(sigmas, *spread_limits(self._bounds.widest if self.bounds else None))

    def _as_genes(self, values: Array) -> Array:
        """Return values as float32. Raise InputError if they are not finite there."""
        if not np.abs(values).max() < _LARGEST:
            raise self._divergence()
        return values.astype(np.float32)


class MirroredAlgorithm(DistributionAlgorithm):
    """An algorithm that tries each random step in both directions."""

    sigma: float

    def recipe(self, rng: Generator) -> Recipe:
        """Return the mean plus each step, then the mean minus each, then in an odd pop the mean."""
        pairs, odd = divmod(self.pop, 2)
        siblings = children(np.zeros((2 * pairs, 2)))
        members = np.concatenate([siblings[::2], siblings[1::2], copies(np.zeros(odd))])
        operators = Operators(mutation_rate=1, sigma=self.sigma, is_mirrored=True)
        return Recipe.drawn(self._as_genes(self.state["mean"][None]), members, operators, rng)

    def _noise(self, genomes: Array) -> Noise:
        """Return the draws (pairs, genes) of the first of each pair."""
        recipe, pairs = self.recipe(self.asking_rng()), self.pop // 2
        if self.is_unaltered():
            return Noise(recipe.subset(slice(pairs)), self._spread_sums)
        ahead, behind = np.split(self._points_of(genomes)[: 2 * pairs], 2)
        return Noise(self._draws_of((ahead - behind) / 2, recipe))


def dot(one: Array, other: Array) -> float:
    """Return the product of two vectors. Unlike `@`, it has the same bits with any threads."""
    return float((one * other).sum())


def length(vector: Array) -> float:
    """Return the length of a vector."""
    return math.sqrt(dot(vector, vector))
