"""CMA-ES, after Hansen (2016), "The CMA Evolution Strategy: A Tutorial", with its default rates.

The diagonal form learns faster, as in Ros and Hansen (2008), "A Simple Modification in CMA-ES
Achieving Linear Time and Space Complexity". It is written here, and tested against the `cmaes`
library, because that library saves its state only as a pickle.
"""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.algorithms import restarts
from evo.algorithms.bounds import StepSize
from evo.algorithms.distribution import DistributionAlgorithm
from evo.algorithms.ranking import best_first, effective_number
from evo.algorithms.recipes.noise import noise_sums, squared_lengths
from evo.algorithms.recipes.recipe import Recipe
from games.core.contract import Array, Stats
from games.core.errors import InputError
from games.core.settings import setting

MAX_FULL_GENES = 2000
# The least and the most spread. Near 0, float32 genes can show very small steps.
_SPREAD_BOUNDS = (1e-15, 1e7)
_WIDEST_SPREAD = 1 / 3  # With `bounds`, as a share of their width. It is pycma's limit too.
_MOST_CONDITION = 1e14  # Smaller eigenvalues than this allows are lost in rounding.
_EPSILON = 1e-8


class _Rates(NamedTuple):
    """The constants that follow from `genes` and `pop`, each with its symbol in the tutorial."""

    weights: Array
    """w: the weight (pop,) of each rank, best first. Those of the worse half are negative or 0."""
    parents: float
    """mu_eff: how many equal parents the positive weights amount to."""
    step_path: float
    """c_sigma: how fast the path that steers the step size forgets."""
    damping: float
    """d_sigma: slows the change of the step size."""
    shape_path: float
    """c_c: how fast the path that steers the covariance forgets."""
    rank_one: float
    """c_1: how fast the covariance learns from its path."""
    rank_many: float
    """c_mu: how fast the covariance learns from one generation's steps."""


class CMAES(DistributionAlgorithm):
    """Samples a normal distribution, and adapts its mean, its step size and its shape.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The first step size. It adapts from there.
        covariance: "diagonal" learns a variance for each gene. "full" also learns how genes vary
            together, and takes up to 2,000 genes.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²).
        restart: After so many generations in which the highest fitness has not risen by 1%, the
            search starts again from its first mean. The fittest genome ever is then a candidate
            too, and comes first. With None it never restarts.

    Raises:
        InputError: If an argument is unknown or out of range, `start` is not a finite array of
            shape (genes,), or there are too many genes for a full covariance.
    """

    sigma: float = setting(StepSize(0.3, share=0.25), low=1e-6, high=1e6)
    covariance: Literal["diagonal", "full"] = "diagonal"
    restart: int | None = setting(None, low=1)

    name = "cma"
    is_functional = True
    read_only_at_start = ("init_sigma", "sigma", "restart")

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        super().check_fit(settings, genes, stats)
        if settings["covariance"] == "full" and genes > MAX_FULL_GENES:
            raise InputError(
                f"algo.covariance=full takes up to {MAX_FULL_GENES:,} genes, and this genome has "
                f"{genes:,}. Use algo.covariance=diagonal, or a smaller net."
            )

    def initial_state(self) -> dict[str, Array]:
        mean = super().initial_state()["mean"]
        for_restarts = {"first_mean": mean, **restarts.first_state(self.genes)}
        return self._around(mean) | (for_restarts if self.restart else {})

    def _around(self, mean: Array) -> dict[str, Array]:
        """Return the distribution of a search that begins around `mean` (genes,)."""
        identity = np.eye(self.genes) if self.covariance == "full" else np.ones(self.genes)
        return {
            "mean": mean,
            "sigma": np.array(self.sigma),
            "step_path": np.zeros(self.genes),
            "shape_path": np.zeros(self.genes),
            "covariance": identity,
            "root": identity,  # The square root of the covariance.
            "inverse_root": identity,
        }

    @classmethod
    def has_recipe(cls, settings: Mapping[str, Any]) -> bool:
        return str(settings["covariance"]) == "diagonal"

    def recipe(self, rng: Generator) -> Recipe:
        state = self.state
        scales = self._as_genes(state["sigma"] * state["root"])
        recipe = Recipe.around(self._as_genes(state["mean"]), self.pop, 1, rng)
        return dataclasses.replace(recipe, scales=scales)

    def _sample(self, rng: Generator) -> Array:
        if self.covariance == "diagonal":
            return self.recipe(rng)[:]
        steps = rng.standard_normal((self.pop, self.genes)) @ self.state["root"]
        points: Array = self.state["mean"] + self.state["sigma"] * steps
        return points

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        state = self.state
        weights = np.empty(self.pop)
        weights[best_first(fitness, rng)] = self._rates.weights
        mean_step, products = self._weighted_sums(genomes, weights)
        state["mean"] = state["mean"] + state["sigma"] * mean_step
        path_length = self._adapt_step_size(mean_step)
        stalled = self._is_stalled(path_length)
        followed_step = np.zeros(self.genes) if stalled else mean_step
        state["shape_path"] = self._extend_path(
            state["shape_path"], followed_step, self._rates.shape_path
        )
        self._adapt_covariance(products, stalled)
        if self.restart:
            restarts.note(state, genomes, fitness)
        following = self.generation + 1
        if restarts.is_due(state, following, self.restart):
            state.update(self._around(state["first_mean"]) | restarts.fresh_start(following))

    def candidates(self) -> Array:
        mean = super().candidates()
        return np.vstack([self.state["fittest"], mean]) if self.restart else mean

    def diagnostics(self) -> dict[str, float]:
        return {"effective_parents": self._rates.parents, "step_size": float(self.state["sigma"])}

    def _weighted_sums(self, genomes: Array, weights: Array) -> tuple[Array, Array]:
        """Return the mean's step, and the weighted sum of each step's product with itself.

        The second has the shape of the covariance. `weights` (pop,) is each genome's, by its rank.
        """
        state, positive = self.state, np.maximum(weights, 0)

        def shrunk(lengths: Array) -> Array:
            """A negative weight shrinks with its step's length, so no variance falls below 0."""
            return weights * np.where(weights < 0, self.genes / (lengths + _EPSILON), 1)

        if self.covariance == "diagonal" and self.is_unaltered():
            recipe = self.recipe(self.asking_rng())
            both = np.array([positive, shrunk(squared_lengths(recipe, self._spread_sums))])
            draws, squares = noise_sums(recipe, both, self._spread_sums)
            return state["root"] * draws, state["covariance"] * squares
        steps = (self._points_of(genomes) - state["mean"]) / state["sigma"]
        each = shrunk((_times(steps, state["inverse_root"]) ** 2).sum(axis=1))
        is_full = self.covariance == "full"
        return positive @ steps, (steps.T * each) @ steps if is_full else each @ steps**2

    def _extend_path(self, path: Array, step: Array, rate: float) -> Array:
        """Return `path` (genes,), a fading sum of steps, with one more step added."""
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._rates.parents) * step

    def _adapt_step_size(self, mean_step: Array) -> float:
        """Grow sigma if recent steps point the same way, and shrink it if they cancel.

        Return the length of the step path, as a multiple of what random steps would give.
        """
        state = self.state
        rates = self._rates
        genes = self.genes
        whitened = _times(mean_step, state["inverse_root"])
        state["step_path"] = self._extend_path(state["step_path"], whitened, rates.step_path)
        random_length = math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes**2))
        path_length = float(np.linalg.norm(state["step_path"])) / random_length
        growth = math.exp(min(rates.step_path / rates.damping * (path_length - 1), 1))
        lowest, highest = _SPREAD_BOUNDS
        state["sigma"] = np.clip(state["sigma"] * growth, lowest, highest)
        return path_length

    def _is_stalled(self, path_length: float) -> bool:
        """Return whether the shape path must wait, because sigma is still far too small.

        This is the tutorial's h_sigma = 0. A young path is short, which the test allows for.
        """
        age = self.generation + 1 - int(self.state.get("began", 0))
        maturity = math.sqrt(1 - (1 - self._rates.step_path) ** (2 * age))
        return path_length / maturity >= 1.4 + 2 / (self.genes + 1)

    def _adapt_covariance(self, products: Array, stalled: bool) -> None:
        """Learn the covariance from the shape path, and from the `products` of the steps."""
        state = self.state
        rates = self._rates
        lost_variance = rates.shape_path * (2 - rates.shape_path) if stalled else 0.0
        decay = 1 + rates.rank_one * (lost_variance - 1) - rates.rank_many * rates.weights.sum()
        learned = rates.rank_many * products
        learned += decay * state["covariance"]
        path = state["shape_path"]
        lowest, highest = (np.array(_SPREAD_BOUNDS) / state["sigma"]) ** 2
        if self.bounds:  # A wider spread would wrap around them, and learn nothing.
            highest = max((_WIDEST_SPREAD * self._bounds.widest / state["sigma"]) ** 2, lowest)

        if self.covariance == "diagonal":
            variances = learned + rates.rank_one * path**2
            state["covariance"] = np.clip(variances, lowest, highest)
            state["root"] = np.sqrt(state["covariance"])
            state["inverse_root"] = 1 / state["root"]
            return
        learned += rates.rank_one * np.outer(path, path)
        state["covariance"] = learned
        # A large matrix changes slowly, so its costly roots need not be taken every time.
        period = max(int(0.25 / (self.genes * (rates.rank_one + rates.rank_many))), 1)
        if self.generation % period == 0:
            variances, axes = np.linalg.eigh(state["covariance"])
            lowest = max(lowest, variances[-1] / _MOST_CONDITION)
            spreads = np.sqrt(np.clip(variances, lowest, highest))
            state["root"] = (axes * spreads) @ axes.T
            state["inverse_root"] = (axes / spreads) @ axes.T
            state["covariance"] = state["root"] @ state["root"]

    @functools.cached_property
    def _rates(self) -> _Rates:
        """The tutorial's default rates. The numbers in the formulas are its own."""
        genes = self.genes
        raw_weights = math.log((self.pop + 1) / 2) - np.log(np.arange(self.pop) + 1)
        good, bad = np.split(raw_weights, [self.pop // 2])
        parents = effective_number(good)
        rejected = effective_number(bad)
        speed_up = (genes + 2) / 3 if self.covariance == "diagonal" else 1
        rank_one = speed_up * 2 / ((genes + 1.3) ** 2 + parents)
        rank_many = speed_up * 2 * (parents - 2 + 1 / parents) / ((genes + 2) ** 2 + parents)
        rank_many = min(max(rank_many, 1e-12), 1 - rank_one - _EPSILON)  # It is a divisor below.
        negative_total = min(
            1 + rank_one / rank_many,
            1 + 2 * rejected / (parents + 2),
            (1 - rank_one - rank_many) / (genes * rank_many),
        )
        step_path = (parents + 2) / (genes + parents + 5)
        return _Rates(
            weights=np.concatenate([good / good.sum(), -negative_total * bad / bad.sum()]),
            parents=parents,
            step_path=step_path,
            damping=1 + 2 * max(math.sqrt(max(parents - 1, 0) / (genes + 1)) - 1, 0) + step_path,
            shape_path=(4 + parents / genes) / (genes + 4 + 2 * parents / genes),
            rank_one=rank_one,
            rank_many=rank_many,
        )


def _times(vectors: Array, matrix: Array) -> Array:
    """Multiply by a symmetric matrix, or by a diagonal one that is given as a vector."""
    product: Array = vectors @ matrix if matrix.ndim == 2 else vectors * matrix
    return product
