"""The equations of CMA-ES, after Hansen (2016), "The CMA Evolution Strategy: A Tutorial".

The rates are its defaults. The diagonal form learns faster, as in Ros and Hansen (2008), "A Simple
Modification in CMA-ES Achieving Linear Time and Space Complexity". It is written here, and tested
against the `cmaes` library, because that library saves its state only as a pickle.

A search is a dict of arrays, which no function here changes. With a further first axis on each
array, shown as "...", it is several searches that advance together.
"""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from evo.algorithms.bounds import spread_limits
from evo.algorithms.ranking import effective_number
from games.core.contract import Array
from games.core.errors import InputError

MAX_FULL_GENES = 2000
_MOST_CONDITION = 1e14  # Smaller eigenvalues than this allows are lost in rounding.
_EPSILON = 1e-8

Search = Mapping[str, Array]


def require_few_genes(settings: Mapping[str, Any], genes: int) -> None:
    """Raise InputError if the settings ask for a full covariance, and that would be too large."""
    if settings["covariance"] == "full" and genes > MAX_FULL_GENES:
        raise InputError(
            f"algo.covariance=full takes up to {MAX_FULL_GENES:,} genes, and this genome has "
            f"{genes:,}. Use algo.covariance=diagonal, or a smaller net."
        )


def search_around(mean: Array, sigma: float, is_full: bool) -> dict[str, Array]:
    """Return a search that begins around `mean` (..., genes)."""
    *searches, genes = mean.shape
    identity = np.tile(np.eye(genes), (*searches, 1, 1)) if is_full else np.ones(mean.shape)
    return {
        "mean": mean,
        "sigma": np.full(searches, sigma),
        "step_path": np.zeros(mean.shape),
        "shape_path": np.zeros(mean.shape),
        "covariance": identity,
        "root": identity,  # The square root of the covariance.
        "inverse_root": identity,
    }


def points_of(search: Search, draws: Array) -> Array:
    """Return the samples (..., pop, genes) that draws from N(0, 1) of that shape stand for."""
    points = _times(draws, search["root"])
    points *= search["sigma"][..., None, None]
    points += search["mean"][..., None, :]
    return points


@dataclasses.dataclass(frozen=True, eq=False)
class Rule:
    """How a search learns. Each constant has its symbol in the tutorial."""

    genes: int
    is_full: bool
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

    def generations_to_learn(self, share: float) -> int:
        """Return after how many generations, at least 1, this share of the covariance is new."""
        return max(int(share / (self.rank_one + self.rank_many)), 1)

    def shrunk(self, weights: Array, squared_lengths: Array) -> Array:
        """Shrink each negative weight with its step's length, so that no variance falls below 0."""
        return weights * np.where(weights < 0, self.genes / (squared_lengths + _EPSILON), 1)

    def weighted_sums(self, search: Search, points: Array, weights: Array) -> tuple[Array, Array]:
        """Return the mean's step, and the weighted sum of each step's product with itself.

        The second has the shape of the covariance. `weights` (..., pop) are those of the points.
        """
        steps = points - search["mean"][..., None, :]
        steps /= search["sigma"][..., None, None]
        each = self.shrunk(weights, np.vecdot(*[_times(steps, search["inverse_root"])] * 2))
        weighted = steps * each[..., None]
        products = weighted.mT @ steps if self.is_full else (weighted * steps).sum(axis=-2)
        return (np.maximum(weights, 0)[..., None, :] @ steps)[..., 0, :], products

    def adapted(
        self, search: Search, mean_step: Array, products: Array, age: Array | int
    ) -> dict[str, Array]:
        """Return a search after its generation number `age`, from 1, but with its roots left out.

        `products` is used up.
        """
        # Sigma grows if recent steps point the same way, and shrinks if they cancel.
        whitened = _times(mean_step[..., None, :], search["inverse_root"])[..., 0, :]
        step_path = extended(search["step_path"], whitened, self.step_path, self.parents)
        genes = self.genes
        length = np.sqrt(np.vecdot(step_path, step_path)) / random_length(genes)
        growth = np.exp(np.minimum(self.step_path / self.damping * (length - 1), 1))

        # The shape path waits while sigma is far too small: h_sigma = 0. A young path is short.
        maturity = np.sqrt(1 - (1 - self.step_path) ** (2 * age))
        waits = (length / maturity >= 1.4 + 2 / (genes + 1))[..., None]
        shape_path = extended(
            search["shape_path"], mean_step * ~waits, self.shape_path, self.parents
        )

        lost_variance = waits * self.shape_path * (2 - self.shape_path)
        decay = 1 + self.rank_one * (lost_variance - 1) - self.rank_many * self.weights.sum()
        covariance = products
        covariance *= self.rank_many
        if self.is_full:
            covariance += decay[..., None] * search["covariance"]
            covariance += self.rank_one * shape_path[..., None] * shape_path[..., None, :]
        else:
            covariance += decay * search["covariance"] + self.rank_one * shape_path**2
        return {
            "mean": search["mean"] + search["sigma"][..., None] * mean_step,
            "sigma": np.asarray(np.clip(search["sigma"] * growth, *spread_limits(None))),
            "step_path": step_path,
            "shape_path": shape_path,
            "covariance": covariance,
        }

    def roots(self, search: Search, width: float | None) -> dict[str, Array]:
        """Return a search's covariance within its limits, and the roots of that.

        `width` is that of the bounds, if there are any. A wider spread would wrap around them.
        """
        sigma = search["sigma"][..., None]
        lowest, highest = ((limit / sigma) ** 2 for limit in spread_limits(width))
        if not self.is_full:
            variances = np.clip(search["covariance"], lowest, highest)
            root = np.sqrt(variances)
            return {"covariance": variances, "root": root, "inverse_root": 1 / root}
        variances, axes = np.linalg.eigh(search["covariance"])
        lowest = np.maximum(lowest, variances[..., -1:] / _MOST_CONDITION)
        spreads = np.sqrt(np.clip(variances, lowest, highest))[..., None, :]
        root = (axes * spreads) @ axes.mT
        return {"covariance": root @ root, "root": root, "inverse_root": (axes / spreads) @ axes.mT}


def extended(path: Array, step: Array, rate: float, parents: float) -> Array:
    """Return `path`, a fading sum of steps, with one more: the mean of so many parents' steps."""
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * parents) * step


def random_length(genes: int) -> float:
    """Return the mean length of a draw from N(0, I)."""
    return math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes**2))


@functools.lru_cache(maxsize=64)
def rule_for(genes: int, pop: int, is_full: bool) -> Rule:
    """Return the tutorial's default rates. The numbers in the formulas are its own."""
    raw_weights = math.log((pop + 1) / 2) - np.log(np.arange(pop) + 1)
    good, bad = np.split(raw_weights, [pop // 2])
    parents = effective_number(good)
    rejected = effective_number(bad)
    speed_up = 1 if is_full else (genes + 2) / 3
    rank_one = speed_up * 2 / ((genes + 1.3) ** 2 + parents)
    rank_many = speed_up * 2 * (parents - 2 + 1 / parents) / ((genes + 2) ** 2 + parents)
    rank_many = min(max(rank_many, 1e-12), 1 - rank_one - _EPSILON)  # It is a divisor below.
    negative_total = min(
        1 + rank_one / rank_many,
        1 + 2 * rejected / (parents + 2),
        (1 - rank_one - rank_many) / (genes * rank_many),
    )
    step_path = (parents + 2) / (genes + parents + 5)
    return Rule(
        genes=genes,
        is_full=is_full,
        weights=np.concatenate([good / good.sum(), -negative_total * bad / bad.sum()]),
        parents=parents,
        step_path=step_path,
        damping=1 + 2 * max(math.sqrt(max(parents - 1, 0) / (genes + 1)) - 1, 0) + step_path,
        shape_path=(4 + parents / genes) / (genes + 4 + 2 * parents / genes),
        rank_one=rank_one,
        rank_many=rank_many,
    )


def _times(vectors: Array, matrix: Array) -> Array:
    """Multiply (..., any, genes) by a symmetric matrix, or by a diagonal one given as a vector."""
    is_full = matrix.ndim == vectors.ndim
    product: Array = vectors @ matrix if is_full else vectors * matrix[..., None, :]
    return product
