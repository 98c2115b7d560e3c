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
_sum_noise, _measure_noise = with_fixed_types(sum_noise), with_fixed_types(measure_noise)

Spread = Callable[[Callable[[range], Array], int, float], Array]
"""`spread(function, count, seconds)` calls a picklable function for parts of `range(count)`, and
joins the results along their last axis. On one core, all that takes about `seconds`."""


def on_this_core(function: Callable[[range], Array], count: int, seconds: float) -> Array:
    """The `Spread` of an algorithm that has no workers."""
    return function(range(count))


def noise_sums(recipe: Recipe, weights: Array, spread: Spread) -> Array:
    """Return the weighted sum (1, genes) of the members' draws from N(0, 1).

    `weights` is (1, members). With a second row, the result has one for the draws' squares.
    """
    genes = recipe.shape[1]
    part = functools.partial(_sums, recipe.without_parents(), weights, genes)
    seconds = len(recipe) * genes * _SECONDS_PER_DRAW
    return spread(part, math.ceil(genes / _BLOCK), seconds)


def squared_lengths(recipe: Recipe, spread: Spread) -> Array:
    """Return each member's sum (members,) of the squares of its draws from N(0, 1)."""
    members, genes = recipe.shape
    part = functools.partial(_lengths, recipe.without_parents(), genes)
    return spread(part, members, members * genes * _SECONDS_PER_DRAW)


def _sums(recipe: Recipe, weights: Array, genes: int, blocks: range) -> Array:
    first = blocks.start * _BLOCK
    count = min(blocks.stop * _BLOCK, genes) - first
    sums, noise = np.zeros((len(weights), count)), np.empty(count, np.float32)
    _sum_noise(recipe.breeding, first, read_only(weights, np.float64), noise, sums)
    return sums


def _lengths(recipe: Recipe, genes: int, members: range) -> Array:
    lengths = np.empty(len(members))
    part = recipe.subset(slice(members.start, members.stop))
    _measure_noise(part.breeding, np.empty(genes, np.float32), lengths)
    return lengths
