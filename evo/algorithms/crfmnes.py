"""CR-FM-NES, a natural evolution strategy whose time and memory are linear in the genes.

After Nomura and Ono (2022), "Fast Moving Natural Evolution Strategy for High-Dimensional Problems".
The numbers in the formulas are theirs. The covariance is σ² D (I + v vᵀ) D, with a diagonal D:

    y = ± (z + (√(1 + ‖v‖²) − 1) (z · v̄) v̄),  where v̄ = v / ‖v‖
    genome = m + σ D y

The paper works out a gradient for each genome, and then their weighted sum. The gradient is linear
in y² and in (y · v̄) y, so here those are summed first, and no generation is ever held.
"""

import dataclasses
import functools
import math

import numpy as np
from numpy.random import Generator

from evo.algorithms.bounds import StepSize
from evo.algorithms.cma_rule import extended, random_length
from evo.algorithms.distribution import MirroredAlgorithm, dot, length
from evo.algorithms.ranking import by_rank, effective_number
from evo.algorithms.recipes.recipe import Recipe
from games.core.contract import Array, Stats
from games.core.settings import setting

_FIRST_STRETCH_STREAM = 13  # Each use of a run's seed has a number of its own.
# The paper has none of these limits.
_MOST_CHANGE = 0.5  # Of D in a generation, as a share of it.
_MOST_GROWTH = 1  # Of log σ in a generation.
_SHORTEST_STRETCH, _LONGEST_STRETCH = 1e-2, 1e5


class CRFMNES(MirroredAlgorithm):
    """Adapts a step size for each gene, and one direction in which all genes vary together.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2. The step sizes adapt from 4 on.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The first step size. It adapts from there.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²).

    Raises:
        InputError: If an argument is unknown or out of range, or `start` is not a finite array of
            shape (genes,).
    """

    sigma: float = setting(StepSize(0.3, share=0.25), low=1e-6, high=1e6)

    name = "crfmnes"
    is_functional = True
    read_only_at_start = ("init_sigma", "sigma")

    def initial_state(self) -> dict[str, Array]:
        rng = np.random.default_rng([self.seed, _FIRST_STRETCH_STREAM])
        return super().initial_state() | {
            "sigma": np.array(self.sigma),
            "diagonal": np.ones(self.genes),  # D
            "stretch": rng.normal(0, self.genes**-0.5, self.genes),  # v
            "step_path": np.zeros(self.genes),
            "shape_path": np.zeros(self.genes),
        }

    def recipe(self, rng: Generator) -> Recipe:
        axis, gain = _axis_and_gain(self.state["stretch"])
        scales = self._as_genes(self.state["sigma"] * self.state["diagonal"])
        recipe = dataclasses.replace(super().recipe(rng), scales=scales)
        return recipe.stretched(math.sqrt(gain) * axis)

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        state, genes, count = self.state, self.genes, self.pop // 2 * 2
        rates, noise = _rates(genes, count), self._noise(genomes)
        axis, gain = _axis_and_gain(state["stretch"])
        squared_lengths, along = noise.measures(axis)

        # The path's length tells whether the search is moving, stagnating or converging.
        plus, minus = merits = by_rank(rates.merits, fitness[:count]).reshape(2, -1)
        (pull,) = noise.sums((plus - minus)[None])
        step_path = extended(state["step_path"], pull, rates.step_path, rates.parents)
        pace = length(step_path) / random_length(genes)
        sigma_rate = 1 if pace >= 1 else rates.stagnating if pace >= 0.1 else rates.converging
        if pace >= 1:  # Good genomes then count for more, the further they are from the mean.
            distances = np.sqrt(squared_lengths)
            furthest = distances[merits.any(axis=0)].max()
            merits = merits * np.exp(rates.distance * np.minimum(distances - furthest, 0))
        plus, minus = merits / merits.sum() - 1 / count

        # Weighted sums of z, z² and (z · v̄) z, and from them those of y, y² and (y · v̄) y.
        z, zz = noise.sums(np.array([plus - minus, plus + minus]))
        (az,) = noise.sums(((plus + minus) * along)[None])
        y = z + gain * dot(z, axis) * axis
        yy = zz + gain * axis * (2 * az + gain * dot(az, axis) * axis)
        ay = (1 + gain) * (az + gain * dot(az, axis) * axis)

        step = state["diagonal"] * y
        shape_path = extended(state["shape_path"], step, rates.shape_path, rates.parents)
        path = shape_path / state["diagonal"]  # It counts as one more y. All other weights cancel.
        gradient = _natural_gradient(
            state["stretch"],
            total=rates.rank_one,
            squares=rates.shape * yy + rates.rank_one * path**2,
            products=rates.shape * ay + rates.rank_one * dot(path, axis) * path,
        )
        diagonal, stretch = _stepped(state["diagonal"], state["stretch"], *gradient)
        growth = np.clip(sigma_rate / 2 * zz.mean(), -_MOST_GROWTH, _MOST_GROWTH)
        sigma = state["sigma"] * math.exp(growth)

        # σ alone holds the size: the rest of the covariance keeps a determinant of 1.
        widening = (1 + dot(stretch, stretch)) ** (0.5 / genes)
        sigmas = self._limited(sigma * diagonal / (_geometric_mean(diagonal) * widening))
        sigma = _geometric_mean(sigmas) * widening
        state |= {
            "mean": state["mean"] + state["sigma"] * step,
            "sigma": np.array(sigma),
            "diagonal": sigmas / sigma,
            "stretch": stretch,
            "step_path": step_path,
            "shape_path": shape_path,
        }

    def diagnostics(self) -> dict[str, float]:
        return {"step_size": float(self.state["sigma"])}

    def _draws_of(self, steps: Array, recipe: Recipe) -> Array:
        axis, gain = _axis_and_gain(self.state["stretch"])
        stretched = super()._draws_of(steps, recipe)
        draws: Array = stretched - gain / (1 + gain) * np.outer(stretched @ axis, axis)
        return draws


def _axis_and_gain(stretch: Array) -> tuple[Array, float]:
    """Return v̄, and by what share a draw is lengthened along that."""
    return stretch / length(stretch), math.hypot(1, length(stretch)) - 1


def _geometric_mean(values: Array) -> float:
    return math.exp(np.log(values).mean())


def _natural_gradient(
    stretch: Array, total: float, squares: Array, products: Array
) -> tuple[Array, Array]:
    """Return the steps of D, as a share of it, and of v. They are the paper's s and t / ‖v‖.

    `total`, `squares` and `products` are the weighted sums of 1, y² and (y · v̄) y.
    """
    size = dot(stretch, stretch)
    axis, gamma = stretch / math.sqrt(size), 1 + size
    shares = axis**2
    alpha = min(math.sqrt(size**2 + (2 * gamma - math.sqrt(gamma)) / shares.max()) / (2 + size), 1)
    b = 2 * alpha**2 - (1 - alpha**2) * size**2 / gamma
    h = 2 - (b + 2 * alpha**2) * shares

    t = products - (dot(products, axis) + gamma * total) / 2 * axis
    s = squares - size / gamma * products * axis - total
    s -= alpha / gamma * ((2 + size) * t * axis - size * dot(t, axis) * shares)
    s = (s - b * dot(s, shares / h) / (1 + b * dot(shares, shares / h)) * shares) / h
    t -= alpha * ((2 + size) * s - dot(s, shares)) * axis
    return s, t / math.sqrt(size)


def _stepped(diagonal: Array, stretch: Array, share: Array, step: Array) -> tuple[Array, Array]:
    """Return D and v after their steps, which are shortened if they are too long.

    A change of D turns the long axis, and that of v turns it back, but only to first order. What is
    left, about share² ‖v‖, must stay below 1, or the search is thrown out of a narrow valley.
    """
    most = _MOST_CHANGE / math.sqrt(max(length(stretch), 1))
    part = most / max(np.abs(share).max(), most)
    stretch = stretch + part * step
    stretch *= np.clip(length(stretch), _SHORTEST_STRETCH, _LONGEST_STRETCH) / length(stretch)
    return diagonal * (1 + part * share), stretch


@dataclasses.dataclass(frozen=True, eq=False)
class _Rates:
    """The paper's constants, each with its symbol."""

    merits: Array  # ŵ, by rank from the worst, scaled to sum to 1.
    parents: float  # μ_eff
    step_path: float  # c_σ
    shape_path: float  # c_c
    rank_one: float  # c_1
    shape: float  # η_B
    stagnating: float  # η_σ in that phase.
    converging: float
    distance: float  # alpha_dist


@functools.lru_cache(maxsize=64)
def _rates(genes: int, pop: int) -> _Rates:
    merits = np.maximum(math.log(pop / 2 + 1) - np.log(np.arange(pop, 0, -1)), 0)
    parents = effective_number(merits)
    square = 1.0  # Of the root a of (1 + a²) exp(a² / 2) = 0.24 (10 + genes).
    for _ in range(100):
        square = square / 2 + math.log(0.24 * (10 + genes) / (1 + square))
    return _Rates(
        merits=merits / merits.sum(),
        parents=parents,
        step_path=(parents + 2) / (genes + parents + 5),
        shape_path=(4 + parents / genes) / (genes + 4 + 2 * parents / genes),
        rank_one=max(genes - 5, 0) / 3 / ((genes + 1.3) ** 2 + parents),
        shape=math.tanh((min(0.02 * pop, 3 * math.log(genes)) + 5) / (0.23 * genes + 25)),
        stagnating=math.tanh((0.024 * pop + 0.7 * genes + 20) / (genes + 12)),
        converging=2 * math.tanh((0.025 * pop + 0.75 * genes + 10) / (genes + 4)),
        distance=math.sqrt(square * min(pop / genes, 1)),
    )
