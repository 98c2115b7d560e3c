"""The 95% interval of a mean, or of a share, over episodes.

scipy is imported inside the functions, so that `import evo` and `--help` do not wait for it.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from games.contract import Array

CONFIDENCE = 0.95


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
    if abs(value) >= 1e12 or 0 < abs(value) < 1e-4:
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


def mean_estimate(values: Array) -> Estimate:
    """Return the mean of independent `values` (n,), with Student's interval if n is 2 or more."""
    mean = float(values.mean())
    count = len(values)
    if count < 2:
        return Estimate(mean, None, None)
    reach = t_quantile(count - 1) * float(values.std(ddof=1)) / math.sqrt(count)
    return Estimate(mean, mean - reach, mean + reach)


def share_estimate(reached: Array) -> Estimate:
    """Return the share of true values in `reached` (n,), with Wilson's interval.

    That interval holds at a share of 0 or 1 too.
    """
    from scipy import stats

    test = stats.binomtest(int(reached.sum()), len(reached))
    interval = test.proportion_ci(CONFIDENCE, method="wilson")
    return Estimate(float(reached.mean()), float(interval.low), float(interval.high))


def t_quantile(freedom: int) -> float:
    """Return the t for which 95% of Student's distribution lies between −t and t."""
    # Every run ends by calling this, and scipy.special loads far sooner than scipy.stats.
    from scipy import special

    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2))
