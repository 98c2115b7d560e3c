"""Counter-based random draws: each follows from a key and a number, in any order.

They use only integer arithmetic, tables, and float32 operations that every processor rounds alike.
Checkpoints of large runs hold recipes, so a change to any draw needs a new format.
"""

import functools
import math
import statistics
from typing import Any, NamedTuple

import numpy as np

from games.core.contract import Array
from games.core.rng import GAMMA, mixed
from games.jit.kernel import trusted_kernel

NORMALS_PER_DRAW = 4
"""64 random bits pick so many from the table."""

_NORMALS = 2**16
_STEPS = 2**12  # Of the exponential distribution's table.


class Quantiles(NamedTuple):
    """The tables that turn random bits into draws, as float32."""

    normal: Array
    """The middles of 65,536 equally likely parts of N(0, 1). They reach to ±4.3."""
    exponential: Array
    """The ends of 4,096 equally likely parts of the exponential distribution with mean 1."""


@functools.cache
def quantiles() -> Quantiles:
    """Return the tables."""
    shares = (np.arange(_NORMALS // 2) + 0.5) / _NORMALS
    lower = np.array(list(map(statistics.NormalDist().inv_cdf, shares.tolist())), np.float32)
    ends = [-math.log1p(-step / _STEPS) for step in range(_STEPS)]
    ends.append(ends[-1] + 2)  # The last part has no end. This one gives it the right mean.
    return Quantiles(np.concatenate([lower, -lower[::-1]]), np.array(ends, np.float32))


@trusted_kernel
def random_bits(key: Any, number: int) -> np.uint64:
    """Return 64 random bits. They can serve as the key of further draws."""
    return mixed(np.uint64(key) + np.uint64(number + 1) * GAMMA)


@trusted_kernel
def uniform(bits: np.uint64) -> np.float32:
    """Return a draw from 0 up to 1. It uses the highest 24 bits."""
    return np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)


@trusted_kernel
def below(bits: np.uint64, count: int) -> int:
    """Return a whole number below `count`. It uses the highest 32 bits."""
    return int(np.int64(bits >> np.uint64(32))) * count >> 32


@trusted_kernel
def normal(tables: Quantiles, bits: np.uint64) -> Any:
    """Return a draw from N(0, 1). It uses the lowest 16 bits."""
    return tables.normal[bits & np.uint64(_NORMALS - 1)]


@trusted_kernel
def exponential(tables: Quantiles, bits: np.uint64) -> Any:
    """Return a draw from the exponential distribution with mean 1. It uses the highest 36 bits."""
    step = bits >> np.uint64(52)
    low, high = tables.exponential[step], tables.exponential[step + np.uint64(1)]
    return low + (high - low) * uniform(bits << np.uint64(12))


@trusted_kernel
def add_noise(tables: Quantiles, key: Any, first: int, sigma: np.float32, genes: Array) -> None:
    """Add a draw from N(0, sigma²) to each of some genes.

    They are those of a genome from the gene `first` on, which is a multiple of `NORMALS_PER_DRAW`.
    """
    whole, start = len(genes) // NORMALS_PER_DRAW, first // NORMALS_PER_DRAW
    for draw in range(whole):
        bits = random_bits(key, start + draw)
        for part in range(NORMALS_PER_DRAW):
            gene = np.uint64(NORMALS_PER_DRAW * draw + part)
            genes[gene] += sigma * normal(tables, bits >> np.uint64(16 * part))
    bits = random_bits(key, start + whole)
    for last in range(NORMALS_PER_DRAW * whole, len(genes)):
        genes[last] += sigma * normal(tables, bits)
        bits >>= np.uint64(16)
