"""Snake's built-in fitness functions, and its measure of one-sided turning.

Each stat has the shape (genomes, episodes), and so has the result of a fitness function.
"""

import numpy as np

from games.core.contract import Array, Stats


def squared(stats: Stats) -> Array:
    """Return the square of the number of fruits."""
    return stats["fruits"] ** 2


def both_turns(stats: Stats) -> Array:
    """Return fruits squared, but 0 for an episode without both a left and a right turn."""
    return np.where((stats["left_turns"] > 0) & (stats["right_turns"] > 0), squared(stats), 0.0)


def efficient(stats: Stats) -> Array:
    """Return fruits squared, times the fruits per step."""
    merit: Array = squared(stats) * stats["fruits"] / stats["steps"]
    return merit


def enduring(stats: Stats) -> Array:
    """Return fruits squared, plus a hundredth for each step, so that staying alive counts too."""
    merit: Array = squared(stats) + stats["steps"] / 100
    return merit


def quick_win(stats: Stats) -> Array:
    """Return the fruits, plus 5 × length² / steps for a win.

    That bonus is 50 for filling a board of 10×10 in 1,000 steps.
    """
    merit: Array = stats["fruits"] + stats["won"] * 5 * stats["length"] ** 2 / stats["steps"]
    return merit


def turn_bias(stats: Stats) -> Array:
    """Return how one-sided each genome's turns are over all its episodes, shape (genomes,).

    It is |left − right| / (left + right), and 0 for a genome that never turns.
    """
    left, right = stats["left_turns"].sum(axis=1), stats["right_turns"].sum(axis=1)
    bias: Array = np.abs(left - right) / np.maximum(left + right, 1)
    return bias
