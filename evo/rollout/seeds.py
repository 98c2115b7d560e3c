"""The three streams of episode seeds. Their ranges are disjoint, so no test game is trained on."""

import numpy as np

from games.contract import Array

RANGES = {
    "train": range(2**31),
    "val": range(2**31, 3 * 2**30),
    "test": range(3 * 2**30, 2**32),
}
MAX_EPISODES = 1_000_000
_SET_STRIDE = 663_608_943  # 2³⁰ over the golden ratio: its multiples stay far apart.


def training_seeds(run_seed: int, generation: int, count: int) -> Array:
    """Return the distinct seeds that every genome of one generation plays."""
    rng = np.random.default_rng([run_seed, 2, generation])
    return rng.choice(len(RANGES["train"]), count, replace=False).astype(np.uint32)


def training_pairs(run_seed: int, generation: int, count: int) -> Array:
    """As `training_seeds`, for two players: seeds in a row, from an even one."""
    pairs = len(RANGES["train"]) // 2
    first = 2 * np.random.default_rng([run_seed, 2, generation]).integers(pairs - count)
    return np.arange(first, first + count, dtype=np.uint32)


def first_test_seed() -> int:
    """Return the episode that replays show, unless another is asked for."""
    return RANGES["test"].start


def held_out_seeds(split: str, count: int, set_number: int = 0) -> Array:
    """Return the first `count` seeds of a set of "val" or "test" episodes, whatever the run."""
    span = RANGES[split]
    offsets = (set_number * _SET_STRIDE % len(span) + np.arange(count)) % len(span)
    return (span.start + offsets).astype(np.uint32)
