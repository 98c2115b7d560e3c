"""2048's built-in fitness functions, besides plain `score`.

Each stat has the shape (genomes, episodes), and so has each result.
"""

import numpy as np

from games.core.contract import Array, Stats

_SCORE_LIMIT = 2**22  # No game scores this much.


def top_tile(stats: Stats) -> Array:
    """Return the largest tile. The score adds less than 1 to it, to break the many ties."""
    merit: Array = stats["max_tile"] + stats["score"] / _SCORE_LIMIT
    return merit


def survival(stats: Stats) -> Array:
    """Return the number of moves survived."""
    return stats["steps"]


def log_score(stats: Stats) -> Array:
    """Return log2(1 + score), so that one lucky game counts for less."""
    merit: Array = np.log2(1 + stats["score"])
    return merit
