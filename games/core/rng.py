"""A random generator that fits in one field of a record: `rng`, a uint64.

It is SplitMix64 (Steele, Lea and Flood, 2014).
"""

import numpy as np

from games.core.contract import Record
from games.jit.kernel import trusted_kernel

GAMMA = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@trusted_kernel
def mixed(bits: np.uint64) -> np.uint64:
    """Return the 64 random bits that belong to a state. States follow one another by `GAMMA`."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@trusted_kernel
def draw(owner: Record) -> int:
    """Advance `owner.rng` and return 32 random bits."""
    owner.rng += GAMMA
    return int(np.int64(mixed(owner.rng) >> np.uint64(32)))


@trusted_kernel
def random_below(owner: Record, count: int) -> int:
    """Return a random whole number below `count`, which must be from 1 to 2³¹."""
    return (draw(owner) * count) >> 32


@trusted_kernel
def seed_agent(memory: Record, seed: int) -> None:
    """Seed an agent's own generator from the episode's seed.

    The offset keeps its numbers apart from those of a game that starts from the same seed.
    """
    memory.rng = np.uint64(seed) + np.uint64(1 << 63)
