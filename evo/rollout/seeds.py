"""The three streams of episode seeds. Their ranges are disjoint, so no test game is trained on.

`bits` is always the game's `seed_bits`.
"""

import numpy as np

from games.core.contract import Array

MAX_EPISODES = 1_000_000
_SET_STRIDES = {32: 663_608_943, 31: 331_804_471}
"""A held-out range's length over the golden ratio: its multiples stay far apart."""


def seed_ranges(bits: int = 32) -> dict[str, range]:
    """Return the seeds of each split: the lower half, and the two upper quarters."""
    quarter = 2 ** (bits - 2)
    return {
        "train": range(2 * quarter),
        "val": range(2 * quarter, 3 * quarter),
        "test": range(3 * quarter, 4 * quarter),
    }


def training_seeds(run_seed: int, generation: int, count: int, bits: int = 32) -> Array:
    """Return the distinct seeds that every genome of one generation plays."""
    rng = np.random.default_rng([run_seed, 2, generation])
    return rng.choice(len(seed_ranges(bits)["train"]), count, replace=False).astype(np.uint32)


def training_pairs(run_seed: int, generation: int, count: int, bits: int = 32) -> Array:
    """As `training_seeds`, for two players: seeds in a row, from an even one."""
    pairs = len(seed_ranges(bits)["train"]) // 2
    first = 2 * np.random.default_rng([run_seed, 2, generation]).integers(pairs - count)
    return np.arange(first, first + count, dtype=np.uint32)


def first_test_seed(bits: int = 32) -> int:
    """Return the episode that replays show, unless another is asked for."""
    return seed_ranges(bits)["test"].start


def held_out_seeds(split: str, count: int, set_number: int = 0, bits: int = 32) -> Array:
    """Return the first `count` seeds of a set of "val" or "test" episodes, whatever the run."""
    span = seed_ranges(bits)[split]
    offsets = (set_number * _SET_STRIDES[bits] % len(span) + np.arange(count)) % len(span)
    return (span.start + offsets).astype(np.uint32)
