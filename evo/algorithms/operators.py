"""The genetic algorithm's operators.

A selection maps fitness (n,) to each genome's chance of being picked as a parent.
A crossover maps two arrays of parents (pairs, genes) to two arrays of children.
A mutation maps the genes that were picked (n,) to their new values.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import gaussian
from games.contract import Array

_SBX_INDEX = 15  # Higher keeps children nearer their parents.


def roulette(fitness: Array) -> Array:
    """Chances in proportion to fitness. If any is negative, all are raised until it is 0."""
    weights = fitness / (np.abs(fitness).max() or 1)  # Scaled first, so that no sum overflows.
    weights = weights - min(weights.min(), 0)
    chances: Array = (
        weights / weights.sum() if weights.any() else np.ones(len(weights)) / len(weights)
    )
    return chances


def tournament(fitness: Array, size: int) -> Array:
    """The chances of being the fittest of `size` genomes drawn with replacement."""
    below, tied = _standing(fitness)
    chances: Array = (
        ((below + tied) / len(fitness)) ** size - (below / len(fitness)) ** size
    ) / tied
    return chances


def rank(fitness: Array) -> Array:
    """Chances in proportion to rank."""
    return roulette(ranks(fitness))


def ranks(fitness: Array) -> Array:
    """Return each genome's rank, from 1 for the least fit. Equals share their mean rank."""
    below, tied = _standing(fitness)
    shared: Array = below + (tied + 1) / 2
    return shared


def _standing(fitness: Array) -> tuple[Array, Array]:
    """For each genome: how many are less fit, and how many are as fit, itself included."""
    ordered = np.sort(fitness)
    below = np.searchsorted(ordered, fitness, "left")
    return below, np.searchsorted(ordered, fitness, "right") - below


def one_point(first: Array, second: Array, rng: Generator) -> tuple[Array, Array]:
    """Swap the genes after one cut."""
    pairs, genes = first.shape
    cut = rng.integers(1, max(genes, 2), (pairs, 1))
    return _swap(first, second, np.arange(genes) >= cut)


def two_point(first: Array, second: Array, rng: Generator) -> tuple[Array, Array]:
    """Swap the genes between two different cuts."""
    pairs, genes = first.shape
    if genes < 3:
        return one_point(first, second, rng)
    cut = rng.integers(1, genes, (pairs, 1))
    other = rng.integers(1, genes - 1, (pairs, 1))
    other += other >= cut
    return _swap(first, second, (np.arange(genes) >= cut) ^ (np.arange(genes) >= other))


def uniform(first: Array, second: Array, rng: Generator) -> tuple[Array, Array]:
    """Swap each gene with chance one half."""
    return _swap(first, second, rng.integers(0, 2, first.shape, bool))


def sbx(first: Array, second: Array, rng: Generator) -> tuple[Array, Array]:
    """Simulated binary crossover (Deb and Agrawal, 1995): stretch each gene about the mean."""
    draw = rng.random(first.shape, np.float32)
    stretch = np.where(draw <= 0.5, 2 * draw, 0.5 / (1 - draw)) ** (1 / (_SBX_INDEX + 1))
    mean, reach = (first + second) / 2, stretch * (first - second) / 2
    return mean + reach, mean - reach


def _swap(first: Array, second: Array, swapped: Array) -> tuple[Array, Array]:
    return np.where(swapped, second, first), np.where(swapped, first, second)


def nudge(genes: Array, sigma: float, rng: Generator) -> Array:
    """Gaussian mutation: add a draw from N(0, sigma²)."""
    mutated: Array = genes + gaussian(rng, sigma, len(genes))
    return mutated


def redraw(genes: Array, sigma: float, rng: Generator) -> Array:
    """Reset mutation: replace by a draw from N(0, sigma²)."""
    return gaussian(rng, sigma, len(genes))


CROSSOVERS = {"one_point": one_point, "two_point": two_point, "uniform": uniform, "sbx": sbx}
MUTATIONS = {"gaussian": nudge, "reset": redraw}
