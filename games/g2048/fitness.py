"""2048's built-in fitness functions, besides plain `score`."""

import numpy as np

from games.contract import Array, Stats


def top_tile(stats: Stats) -> Array:
    """The largest tile. The score adds less than 1, to break the many ties."""
    merit: Array = stats["max_tile"] + stats["score"] / 2**22
    return merit


def survival(stats: Stats) -> Array:
    """The moves survived."""
    return stats["steps"]


def log_score(stats: Stats) -> Array:
    """log2 of the score, so that one lucky game counts for less."""
    merit: Array = np.log2(1 + stats["score"])
    return merit
