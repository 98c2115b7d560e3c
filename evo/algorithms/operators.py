"""The genetic algorithm's operators for breeding. Its selections are in `ranking.py`.

A crossover maps two arrays of parents (pairs, genes) to two arrays of children.
A mutation maps the genes that were picked (n,) to their new values.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import gaussian
from games.contract import Array

_SBX_INDEX = 15  # Higher keeps children nearer their parents.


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
    other[other >= cut] += 1  # Skip the first cut, so that the two differ.
    positions = np.arange(genes)
    between = (positions >= cut) ^ (positions >= other)
    return _swap(first, second, between)


def uniform(first: Array, second: Array, rng: Generator) -> tuple[Array, Array]:
    """Swap each gene with chance one half."""
    return _swap(first, second, rng.integers(0, 2, first.shape, dtype=bool))


def sbx(first: Array, second: Array, rng: Generator) -> tuple[Array, Array]:
    """Simulated binary crossover (Deb and Agrawal, 1995): stretch each gene about the mean."""
    draw = rng.random(first.shape, np.float32)
    stretch = np.where(draw <= 0.5, 2 * draw, 0.5 / (1 - draw)) ** (1 / (_SBX_INDEX + 1))
    mean = (first + second) / 2
    reach = stretch * (first - second) / 2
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
