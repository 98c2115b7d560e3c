"""NSGA-II's operators for genes that lie within bounds. Both give children within them.

The equations are those of Deb and Agrawal (1999), "A Niched-Penalty Approach for Constraint
Handling in Genetic Algorithms". An `index` is their eta.
"""

import numpy as np
from numpy.random import Generator

from evo.algorithms.bounds import Bounds
from games.core.contract import Array

_MOST_MUTATION_RATE = 0.5


def sbx(pairs: Array, bounds: Bounds, index: float, rng: Generator) -> Array:
    """Return children of `pairs` (pairs, 2, genes) by simulated binary crossover.

    Half of the genes are crossed, and each of those goes to either child.
    """
    lower, upper = pairs.min(axis=1, keepdims=True), pairs.max(axis=1, keepdims=True)
    gap = upper - lower
    draw = rng.random(gap.shape)
    is_crossed = (rng.random(gap.shape) < 0.5) & (gap > 0)
    room = np.concatenate([lower - bounds.low, bounds.high - upper], axis=1)
    beta = 1 + 2 * room / np.where(gap > 0, gap, 1)
    scaled_draw = draw * (2 - beta ** -(index + 1))
    stretch = np.where(scaled_draw <= 1, scaled_draw, 1 / (2 - scaled_draw)) ** (1 / (index + 1))
    down_and_up = np.array([[-1], [1]])
    children = (lower + upper) / 2 + down_and_up * stretch * gap / 2
    children = np.where(rng.random(gap.shape) < 0.5, children, children[:, ::-1])
    return np.where(is_crossed, np.clip(children, bounds.low, bounds.high), pairs)


def polynomial_mutation(genomes: Array, bounds: Bounds, index: float, rng: Generator) -> Array:
    """Return `genomes` (..., genes) with about one gene of each mutated."""
    rate = min(1 / genomes.shape[-1], _MOST_MUTATION_RATE)
    picked = np.nonzero((rng.random(genomes.shape) < rate) & (bounds.low < bounds.high))
    values, low, high = genomes[picked], bounds.low[picked[-1]], bounds.high[picked[-1]]
    goes_down = rng.random(len(values)) < 0.5
    room = np.where(goes_down, values - low, high - values) / (high - low)
    draw = rng.random(len(values))
    step = 1 - (draw + (1 - draw) * (1 - room) ** (index + 1)) ** (1 / (index + 1))
    mutated = genomes.copy()
    mutated[picked] = np.clip(values + np.where(goes_down, -step, step) * (high - low), low, high)
    return mutated
