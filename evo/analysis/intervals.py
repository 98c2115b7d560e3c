"""The 95% interval of a mean, or of a share, over episodes."""

import functools
import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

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
    """Write a figure for people, with about four digits."""
    if not math.isfinite(value):
        return "–"
    if abs(value) >= 1e12 or 0 < abs(value) < 1e-4:
        return f"{value:.3g}"
    decimals = sum(abs(value) < limit for limit in (1000, 100, 1))
    return f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def mean_estimate(values: Array) -> Estimate:
    """Return the mean of independent values, with Student's interval."""
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return Estimate(mean, None, None)
    reach = t_quantile(count - 1) * float(values.std(ddof=1)) / math.sqrt(count)
    return Estimate(mean, mean - reach, mean + reach)


def share_estimate(reached: Array) -> Estimate:
    """Return the share of true values, with Wilson's interval, which holds at 0 and 1 too."""
    share, count = float(reached.mean()), len(reached)
    extra = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    reach = math.sqrt(extra * share * (1 - share) + extra**2 / 4)
    low, high = ((share + extra / 2 + side * reach) / (1 + extra) for side in (-1, 1))
    return Estimate(share, max(low, 0), min(high, 1))


@functools.cache
def t_quantile(freedom: int) -> float:
    """Return the t that 95% of Student's distribution lies within."""
    values, tails = _t_tails(freedom)
    return float(np.interp(CONFIDENCE, 1 - tails, values))


def t_tail(t: float, freedom: float) -> float:
    """Return the share of Student's distribution that lies further from 0 than `t`."""
    return float(np.interp(abs(t), *_t_tails(freedom)))


def _t_tails(freedom: float) -> tuple[Array, Array]:
    """With t = √freedom · tan θ, the density of θ is proportional to cos(θ) ** (freedom − 1)."""
    edges = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 40_001)
    density = np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1)
    beyond = np.append(np.cumsum(density[::-1])[::-1], 0)
    return math.sqrt(freedom) * np.tan(edges), beyond / beyond[0]
