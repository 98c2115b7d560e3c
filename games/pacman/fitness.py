"""Pac-Man's built-in fitness functions, besides plain `score` and `dots`."""

from games.core.contract import Array, Stats


def survival(stats: Stats) -> Array:
    """Return the number of steps survived, shape (genomes, episodes)."""
    return stats["steps"]
