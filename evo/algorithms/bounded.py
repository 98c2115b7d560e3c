"""NSGA-II's operators for genes that lie within bounds. Both give children within them.

The equations are those of Deb and Agrawal (1999), "A Niched-Penalty Approach for Constraint
Handling in Genetic Algorithms". An `index` is their eta.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from games.core.contract import Array
from games.core.errors import InputError

_LARGEST = float(np.finfo(np.float32).max)
_MOST_MUTATION_RATE = 0.5


class Bounds(NamedTuple):
    """The ends (genes,) of each gene's range. They are float64, and exact in float32 too.

    A gene whose two ends are equal is fixed.
    """

    low: Array
    high: Array

    @classmethod
    def of(cls, numbers: Sequence[float], genes: int) -> "Bounds":
        """Read a low and a high end, or else the low ends of all genes and then their high ends."""
        if len(numbers) not in (2, 2 * genes):
            raise InputError("bounds must be a low and a high end, as in (0, 1).")
        ends = np.broadcast_to(np.reshape(numbers, (2, -1)), (2, genes)).clip(-_LARGEST, _LARGEST)
        if (ends[0] > ends[1]).any():
            raise InputError("bounds must have no low end above its high end.")
        low, high = ends.astype(np.float32)
        # Rounding must not move an end outwards, unless no float32 lies between the two.
        low = np.where(low < ends[0], np.nextafter(low, high), low)
        high = np.where(high > ends[1], np.nextafter(high, low), high)
        return cls(low.astype(np.float64), high.astype(np.float64))


def flattened(given: Any, genes: int) -> Any:
    """Return bounds from Python in the form that `Bounds.of` takes. Text is left as it is."""
    if not isinstance(given, tuple | list | np.ndarray):
        return () if given is None else given
    if any(np.ndim(end) for end in given):
        if len(given) != 2 or any(np.shape(end) not in ((), (genes,)) for end in given):
            raise InputError("bounds must be (low, high), each a number or one for each gene.")
        low, high = (np.broadcast_to(end, genes) for end in given)
        if genes == 2 and low[0] < low[1] != high[0] < high[1]:
            raise InputError(
                f"bounds={given} could be (lows, highs), or a pair for each gene. Write four "
                "numbers: the two low ends, and then the two high ends."
            )
        given = (*low, *high)
    if any(isinstance(end, float) and np.isinf(end) for end in given):
        raise InputError("bounds must be finite.")
    return given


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
