"""Orders and weighs genomes by their fitness. Nothing here makes or changes a genome.

`roulette`, `tournament` and `rank` are the selections. Each maps fitness (n,) to every genome's
chance (n,) of being picked as a parent.
"""

import numpy as np
from numpy.random import Generator

from games.core.contract import Array


def best_first(fitness: Array, rng: Generator) -> Array:
    """Return the indices (n,) that sort `fitness` (n,) from highest to lowest.

    Ties are broken at random, so that a population keeps moving when all are equally fit.
    """
    shuffled = rng.permutation(len(fitness))
    return shuffled[stable_order(-fitness[shuffled])]


def stable_order(values: Array) -> Array:
    """Return what a stable `argsort` would, by two of numpy's quick sorts, which is faster."""
    order = np.argsort(values)
    ordered = values[order]
    order[1:] += np.cumsum(ordered[1:] != ordered[:-1]) << 32  # Equals share their high bits.
    return np.sort(order) & 0xFFFFFFFF


def picked(chances: Array, count: int, rng: Generator) -> Array:
    """Return so many indices, each drawn by these chances (n,). Sorted draws are found faster."""
    ends = np.cumsum(chances)
    return rng.permutation(np.searchsorted(ends / ends[-1], np.sort(rng.random(count)), "right"))


def ranks(fitness: Array) -> Array:
    """Return each genome's rank (n,), from 1 for the least fit. Equals share their mean rank."""
    below, tied = _count_below_and_tied(fitness)
    mean_ranks: Array = below + (tied + 1) / 2
    return mean_ranks


def by_rank(weights: Array, fitness: Array) -> Array:
    """Give each genome its rank's weight (n,), from the least fit. Equals share theirs evenly."""
    below, tied = _count_below_and_tied(fitness)
    shared: Array = np.bincount(np.sort(below), weights)[below] / tied
    return shared


def roulette(fitness: Array) -> Array:
    """Return chances (n,) in proportion to fitness.

    If any fitness is negative, all are raised until the lowest is 0. If all are then 0, every
    genome has the same chance.
    """
    weights = fitness / (np.abs(fitness).max() or 1)  # Scaled first, so that no sum overflows.
    weights = weights - min(weights.min(), 0)
    if not weights.any():
        return np.ones(len(weights)) / len(weights)
    chances: Array = weights / weights.sum()
    return chances


def tournament(fitness: Array, size: int) -> Array:
    """Return each genome's chance (n,) of being the fittest of `size` drawn with replacement."""
    below, tied = _count_below_and_tied(fitness)
    none_is_fitter = ((below + tied) / len(fitness)) ** size
    all_are_less_fit = (below / len(fitness)) ** size
    chances: Array = (none_is_fitter - all_are_less_fit) / tied
    return chances


def rank(fitness: Array) -> Array:
    """Return chances (n,) in proportion to rank."""
    return roulette(ranks(fitness))


def effective_number(weights: Array) -> float:
    """Return how many equal weights would be as concentrated as `weights` (n,): (Σw)² / Σw²."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _count_below_and_tied(fitness: Array) -> tuple[Array, Array]:
    """Return, for each genome, how many are less fit, and how many are as fit, itself included."""
    ordered = np.sort(fitness)
    below = np.searchsorted(ordered, fitness, "left")
    tied = np.searchsorted(ordered, fitness, "right") - below
    return below, tied
