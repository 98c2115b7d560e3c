"""The genetic algorithm's crossovers. Its selections are in `ranking.py`.

Each turns parents (pairs, 2, genes) into children, in place.
"""

import numpy as np
from numpy.random import Generator

from games.core.contract import Array

_SBX_INDEX = 15  # Higher keeps children nearer their parents.


def one_point(pairs: Array, rng: Generator) -> None:
    """Swap the genes after one cut."""
    count, _, genes = pairs.shape
    cut = rng.integers(1, max(genes, 2), (count, 1))
    _swap(pairs, np.arange(genes) >= cut)


def two_point(pairs: Array, rng: Generator) -> None:
    """Swap the genes between two different cuts."""
    count, _, genes = pairs.shape
    if genes < 3:
        one_point(pairs, rng)
        return
    cut = rng.integers(1, genes, (count, 1))
    other = rng.integers(1, genes - 1, (count, 1))
    other[other >= cut] += 1  # Skip the first cut, so that the two differ.
    positions = np.arange(genes)
    _swap(pairs, (positions >= cut) ^ (positions >= other))


def uniform(pairs: Array, rng: Generator) -> None:
    """Swap each gene with chance one half."""
    swapped = rng.integers(0, 2, pairs[:, 0].shape, dtype=bool)
    # Where runs of swapped genes are short, this is quicker than `_swap`.
    pairs[:] = np.where(swapped[:, None], pairs[:, ::-1], pairs)


def sbx(pairs: Array, rng: Generator) -> None:
    """Simulated binary crossover (Deb and Agrawal, 1995): stretch each gene about the mean."""
    first, second = pairs[:, 0], pairs[:, 1]
    draw = rng.random(first.shape, np.float32)
    stretch = np.where(draw <= 0.5, 2 * draw, 0.5 / (1 - draw)) ** (1 / (_SBX_INDEX + 1))
    mean = (first + second) / 2
    reach = stretch * (first - second) / 2
    pairs[:, 0] = mean + reach
    pairs[:, 1] = mean - reach


def _swap(pairs: Array, swapped: Array) -> None:
    """Exchange the genes of each pair that are marked in `swapped` (pairs, genes)."""
    np.copyto(pairs, pairs[:, ::-1], where=swapped[:, None])


CROSSOVERS = {"one_point": one_point, "two_point": two_point, "uniform": uniform, "sbx": sbx}
