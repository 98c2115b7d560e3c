"""Sums over the noise of a generation, from which an evolution strategy learns.

The noise is drawn again, and never stored. A sum is shared out among the workers by genes, and each
gene's goes through the members in order. So its bits do not depend on the workers.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from evo.algorithms.recipes.breeding import measure_noise, sum_noise
from evo.algorithms.recipes.draws import NORMALS_PER_DRAW
from evo.algorithms.recipes.recipe import Recipe, read_only
from games.core.contract import Array
from games.jit.kernel import with_fixed_types

_SECONDS_PER_DRAW = 1e-9
_BLOCK = 16 * NORMALS_PER_DRAW  # Genes are shared out in blocks of so many.
_NO_AXIS = np.zeros(0)
_sum_noise, _measure_noise = with_fixed_types(sum_noise), with_fixed_types(measure_noise)

Spread = Callable[[Callable[[range], Array], int, float], Array]
"""`spread(function, count, seconds)` calls a picklable function for parts of `range(count)`, and
joins the results along their last axis. On one core, all that takes about `seconds`."""


def on_this_core(function: Callable[[range], Array], count: int, seconds: float) -> Array:
    """The `Spread` of an algorithm that has no workers."""
    return function(range(count))


class Noise:
    """The draws (members, genes) from N(0, 1) behind a generation: a recipe's, or an array."""

    def __init__(self, draws: Recipe | Array, spread: Spread = on_this_core) -> None:
        self._members, self._genes = draws.shape
        self._draws = draws.without_parents() if isinstance(draws, Recipe) else draws
        self._spread = spread
        self._seconds = self._members * self._genes * _SECONDS_PER_DRAW

    def sums(self, weights: Array) -> Array:
        """Return the weighted sum (1, genes) of the draws.

        `weights` is (1, members). With a second row, the result has one for the draws' squares.
        """
        draws = self._draws
        if not isinstance(draws, Recipe):
            return np.array([row @ draws**power for power, row in enumerate(weights, 1)])
        part = functools.partial(_sums, draws, weights, self._genes)
        return self._spread(part, math.ceil(self._genes / _BLOCK), self._seconds)

    def measures(self, axis: Array = _NO_AXIS) -> Array:
        """Return each member's squared length (1, members).

        With an axis (genes,), a second row has each one's product with that.
        """
        draws = self._draws
        if axis.shape not in ((0,), (self._genes,)):  # Kernels check no shape.
            raise ValueError("its direction does not fit its genes")
        if not isinstance(draws, Recipe):
            return np.array([np.vecdot(draws, draws), *([draws @ axis] if len(axis) else [])])
        part = functools.partial(_measures, draws, axis, self._genes)
        return self._spread(part, self._members, self._seconds)


def _sums(recipe: Recipe, weights: Array, genes: int, blocks: range) -> Array:
    first = blocks.start * _BLOCK
    count = min(blocks.stop * _BLOCK, genes) - first
    sums, noise = np.zeros((len(weights), count)), np.empty(count, np.float32)
    _sum_noise(recipe.breeding, first, read_only(weights, np.float64), noise, sums)
    return sums


def _measures(recipe: Recipe, axis: Array, genes: int, members: range) -> Array:
    out = np.empty((2 if len(axis) else 1, len(members)))
    part = recipe.subset(slice(members.start, members.stop))
    _measure_noise(part.breeding, read_only(axis, np.float64), np.empty(genes, np.float32), out)
    return out
