"""CMA-ES, after Hansen (2016), "The CMA Evolution Strategy: A Tutorial", with its default rates.

The diagonal form learns faster, as in Ros and Hansen (2008), "A Simple Modification in CMA-ES
Achieving Linear Time and Space Complexity". It is written here, and tested against the `cmaes`
library, because that library saves its state only as a pickle.
"""

import functools
import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import DistributionAlgorithm
from evo.algorithms.ranking import best_first
from games.contract import Array, Stats
from games.errors import InputError
from games.settings import setting

MAX_FULL_GENES = 2000
_SPREADS = (1e-7, 1e7)  # Beyond these, float32 genomes cannot show the steps that were drawn.


class _Rates(NamedTuple):
    weights: Array  # for each rank; the worse half is negative or 0
    parents: float  # how many equal parents the positive weights amount to
    step_path: float
    damping: float
    shape_path: float
    rank_one: float
    rank_many: float


class CMAES(DistributionAlgorithm):
    """Samples a normal distribution, and adapts its mean, its size and its shape."""

    sigma: float = setting(0.3, low=1e-6, high=1e6)
    covariance: Literal["diagonal", "full"] = "diagonal"

    name = "cma"

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        if settings["covariance"] == "full" and genes > MAX_FULL_GENES:
            raise InputError(
                f"algo.covariance=full takes up to {MAX_FULL_GENES:,} genes, and this genome has "
                f"{genes:,}. Use algo.covariance=diagonal, or a smaller net."
            )

    def initial_state(self) -> dict[str, Array]:
        unit = np.eye(self.genes) if self.covariance == "full" else np.ones(self.genes)
        return {
            **super().initial_state(),
            "sigma": np.array(self.sigma),
            "step_path": np.zeros(self.genes),
            "shape_path": np.zeros(self.genes),
            **dict.fromkeys(("covariance", "root", "inverse_root"), unit),
        }

    def propose(self, rng: Generator) -> Array:
        steps = _times(rng.standard_normal((self.pop, self.genes)), self.state["root"])
        genomes: Array = self.state["mean"] + self.state["sigma"] * steps
        return genomes

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        state, rates, genes = self.state, self._rates, self.genes
        steps = (genomes[best_first(fitness, rng)] - state["mean"]) / state["sigma"]
        step = np.maximum(rates.weights, 0) @ steps
        state["mean"] = state["mean"] + state["sigma"] * step

        # The size grows if recent steps point the same way, and shrinks if they cancel.
        whitened = _times(step, state["inverse_root"])
        state["step_path"] = self._fade(state["step_path"], whitened, rates.step_path)
        expected = math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes**2))
        length = float(np.linalg.norm(state["step_path"])) / expected
        growth = math.exp(min(rates.step_path / rates.damping * (length - 1), 1))
        state["sigma"] = np.clip(state["sigma"] * growth, *_SPREADS)

        # While the size is still catching up, the shape does not follow the path.
        filled = math.sqrt(1 - (1 - rates.step_path) ** (2 * (self.generation + 1)))
        stalled = length / filled >= 1.4 + 2 / (genes + 1)
        state["shape_path"] = self._fade(
            state["shape_path"], step * (not stalled), rates.shape_path
        )
        self._reshape(steps, stalled)

    def diagnostics(self) -> dict[str, float]:
        return {"effective_parents": self._rates.parents, "step_size": float(self.state["sigma"])}

    def _fade(self, path: Array, step: Array, rate: float) -> Array:
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._rates.parents) * step

    def _reshape(self, steps: Array, stalled: bool) -> None:
        state, rates = self.state, self._rates
        lost = stalled * rates.shape_path * (2 - rates.shape_path)
        kept = 1 + rates.rank_one * (lost - 1) - rates.rank_many * rates.weights.sum()
        lengths = (_times(steps, state["inverse_root"]) ** 2).sum(axis=1)
        weights = rates.weights * np.where(rates.weights < 0, self.genes / (lengths + 1e-8), 1)
        weights = np.append(rates.rank_many * weights, rates.rank_one)
        vectors = np.vstack([steps, state["shape_path"]])
        bounds = (np.array(_SPREADS) / state["sigma"]) ** 2

        if self.covariance == "diagonal":
            state["covariance"] = np.clip(
                kept * state["covariance"] + weights @ vectors**2, *bounds
            )
            state["root"] = np.sqrt(state["covariance"])
            state["inverse_root"] = 1 / state["root"]
            return
        state["covariance"] = kept * state["covariance"] + (vectors.T * weights) @ vectors
        # A large matrix changes slowly, so its costly roots need not be taken every time.
        every = max(int(0.25 / (self.genes * (rates.rank_one + rates.rank_many))), 1)
        if self.generation % every == 0:
            variances, axes = np.linalg.eigh(state["covariance"])
            spreads = np.sqrt(np.clip(variances, *bounds))
            state["root"], state["inverse_root"] = (
                (axes * spreads) @ axes.T,
                (axes / spreads) @ axes.T,
            )
            state["covariance"] = state["root"] @ state["root"]

    @functools.cached_property
    def _rates(self) -> _Rates:
        genes, raw = self.genes, math.log((self.pop + 1) / 2) - np.log(np.arange(self.pop) + 1)
        good, bad = np.split(raw, [self.pop // 2])
        parents, rejected = (part.sum() ** 2 / (part**2).sum() for part in (good, bad))
        speed = (genes + 2) / 3 if self.covariance == "diagonal" else 1
        rank_one = speed * 2 / ((genes + 1.3) ** 2 + parents)
        rank_many = speed * 2 * (parents - 2 + 1 / parents) / ((genes + 2) ** 2 + parents)
        rank_many = min(max(rank_many, 1e-12), 1 - rank_one - 1e-8)
        penalty = min(
            1 + rank_one / rank_many,
            1 + 2 * rejected / (parents + 2),
            (1 - rank_one - rank_many) / (genes * rank_many),
        )
        step_path = (parents + 2) / (genes + parents + 5)
        return _Rates(
            weights=np.concatenate([good / good.sum(), -penalty * bad / bad.sum()]),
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
