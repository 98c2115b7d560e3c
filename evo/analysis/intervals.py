"""The 95% interval of a mean, or of a share, over episodes.

scipy is imported inside the functions, so that `import evo` and `--help` do not wait for it.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from games.core.contract import Array

CONFIDENCE = 0.95
FEWEST_EPISODES = 10

# These describe the episodes that a sample may have missed. They are sized by simulation, in
# tests/analysis/test_coverage.py.
_TAIL_STRETCH = 40  # A tail is taken to go on for 40 / episodes of the length that it has shown.
_PAST_ZERO = 2 / 3  # Where all scores have one sign, the other sign may occur, as in +1 or -1.
_FAILURE_COST = 6  # Where scores are costs, a failure may cost so many times their mean.
_SHARE_AT_FLOOR = 0.25


class Estimate(NamedTuple):
    """A figure with its 95% interval. The bounds are None if there is too little data for one."""

    value: float
    low: float | None
    high: float | None

    @classmethod
    def of_result(cls, result: Mapping[str, Any]) -> "Estimate":
        """Return the score of a saved test result."""
        return cls(result["score"], result["low"], result["high"])

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return f"{number(self.value)} (no interval)"
        return f"{number(self.value)} (95% interval {number(self.low)} to {number(self.high)})"


def number(value: float) -> str:
    """Return a figure as text for people, with about four digits."""
    if not math.isfinite(value):
        return "–"
    if abs(value) >= 1e12 or 0 < abs(value) < 1e-3:
        return f"{value:.3g}"
    if abs(value) < 1:
        return f"{value:.3f}"
    if abs(value) < 100:
        return f"{value:.2f}"
    if abs(value) < 1000:
        return f"{value:,.1f}"
    return f"{value:,.0f}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 run" and "2,000 runs"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def mean_estimate(values: Array, limits: tuple[float, float] | None = None) -> Estimate:
    """Return the mean of independent `values` (n,), with an interval if there are enough of them.

    A sample often lacks the rare episodes that move a mean, such as one loss in a hundred. So the
    low end allows for one more episode that is very bad, and the high end for one that is very
    good. For wins and losses, that gives the exact interval of Clopper and Pearson (1934).

    Args:
        values: A figure from each episode.
        limits: The lowest and the highest figure that an episode can have. If they are not known,
            they are judged from the values, which takes `FEWEST_EPISODES`.
    """
    values = np.asarray(values, np.float64)
    mean = float(values.mean())
    if len(values) < (1 if limits else FEWEST_EPISODES) or not math.isfinite(mean):
        return Estimate(mean, None, None)
    bad, good = limits or _unseen_episodes(values)
    least, most = limits or _possible_means(values)
    low = _quantile_of_mean(np.append(values, bad), (1 - CONFIDENCE) / 2)
    high = _quantile_of_mean(np.append(values, good), (1 + CONFIDENCE) / 2)
    return Estimate(
        mean, min(max(low, float(least)), mean) + 0.0, max(min(high, float(most)), mean)
    )


def share_estimate(reached: Array) -> Estimate:
    """Return the share of true values in `reached` (n,), with Clopper and Pearson's interval."""
    return mean_estimate(reached, (0, 1))


def _unseen_episodes(values: Array) -> tuple[float, float]:
    """Return the figures of a very bad and a very good episode that `values` may have missed."""
    lowest, middle, highest = np.quantile(values, [0, 0.5, 1]).tolist()
    stretch = _TAIL_STRETCH / len(values)
    bad, good = lowest - stretch * (middle - lowest), highest + stretch * (highest - middle)
    if lowest >= 0:
        bad = -_PAST_ZERO * lowest
    elif not _have_floor(values):
        bad = min(bad, _FAILURE_COST * float(values.mean()))
    if highest < 0:
        good = max(good, -_PAST_ZERO * highest)
    return bad, max(good, 1) if _are_outcomes(values) else good


def _possible_means(values: Array) -> tuple[float, float]:
    """Return how far an interval may reach, so that it passes neither 0 nor a game's cap."""
    if _are_outcomes(values):
        return 0, 1
    lowest, middle, highest = np.quantile(values, [0, 0.5, 1]).tolist()
    least = 0 if lowest >= 0 else lowest if _have_floor(values) else -math.inf
    if highest < 0 and highest == lowest:
        return least, 0
    # Only a lone value far above the rest suggests that the mean could be higher still.
    if highest - middle > 2 * (middle - lowest) and np.sum(values == highest) == 1:
        return least, math.inf if highest > 0 else 0
    return least, highest


def _have_floor(values: Array) -> bool:
    """Return whether so many values equal the lowest that it must be the game's floor."""
    return bool(np.mean(values == values.min()) >= _SHARE_AT_FLOOR)


def _are_outcomes(values: Array) -> bool:
    """Return whether all values could be losses, draws and wins."""
    return bool(np.isin(values, (0, 0.5, 1)).all())


def _quantile_of_mean(values: Array, level: float) -> float:
    """Return a quantile of the mean of `values` under random weights: the Bayesian bootstrap.

    No weights are drawn. A beta distribution with the same range, mean and variance stands in, and
    is exact if there are only two different values.
    """
    # Every run ends by calling this, and scipy.special loads far sooner than scipy.stats.
    from scipy import special

    lowest, width = float(values.min()), float(np.ptp(values))
    if width == 0:
        return lowest
    shares = (values - lowest) / width
    mean = shares.mean()
    size = mean * (1 - mean) * (len(values) + 1) / shares.var() - 1
    return lowest + width * float(special.betaincinv(size * mean, size * (1 - mean), level))
