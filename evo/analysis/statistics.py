"""Statistics over runs. The measures follow Agarwal et al. (2021), "Deep RL at the edge of the
statistical precipice": the interquartile mean, and the probability of improvement.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from evo.analysis.intervals import Estimate, t_quantile, t_tail
from games.contract import Array

RESAMPLES = 10_000


def interquartile_mean(values: Array) -> Array:
    """Return the mean along the last axis, without its lowest and its highest quarter."""
    count = values.shape[-1]
    mean: Array = np.sort(values)[..., count // 4 : count - count // 4].mean(axis=-1)
    return mean


def bootstrap_bounds(values: Array, resamples: int = RESAMPLES) -> tuple[Array, Array]:
    """Return the 95% interval of the interquartile mean along the last axis, of length 2 or more.

    Plain percentiles are too narrow for few runs, so they are widened as Student's t widens the
    normal interval (the expanded percentile interval of Hesterberg, 2015).
    """
    count = values.shape[-1]
    picks = np.random.default_rng(0).integers(count, size=(resamples, count))
    tail = NormalDist().cdf(-math.sqrt(count / (count - 1)) * t_quantile(count - 1))
    low, high = np.quantile(
        interquartile_mean(np.sort(values)[..., picks]), [tail, 1 - tail], axis=-1
    )
    return low, high


def run_estimate(scores: Array) -> Estimate:
    """Return the interquartile mean of the runs' scores, with its interval over runs."""
    centre = float(interquartile_mean(scores))
    if len(scores) < 2:
        return Estimate(centre, None, None)
    low, high = bootstrap_bounds(scores)
    return Estimate(centre, float(low), float(high))


def chance_of_beating(scores: Array, rivals: Array) -> float:
    """Return the chance that a run beats a rival run. A tie counts as half."""
    beaten = sum(np.searchsorted(np.sort(rivals), scores, side) for side in ("left", "right"))
    return float(np.mean(beaten) / (2 * len(rivals)))


def rank_test(scores: Array, rivals: Array) -> float:
    """Return the two-sided p-value of Mann and Whitney's test, from random permutations."""
    pooled = np.concatenate([scores, rivals])
    standing = np.sign(pooled[:, None] - pooled).sum(axis=1)
    shuffled = np.random.default_rng(0).permuted(np.tile(standing, (RESAMPLES, 1)), axis=1)
    extreme = np.abs(shuffled[:, : len(scores)].sum(axis=1)) >= abs(standing[: len(scores)].sum())
    return float((extreme.sum() + 1) / (RESAMPLES + 1))


def t_test(values: Array, rivals: Array) -> float:
    """Return the two-sided p-value of Welch's test for equal means. Each needs 2 values or more."""
    errors = [side.var(ddof=1) / len(side) for side in (values, rivals)]
    gap = values.mean() - rivals.mean()
    if sum(errors) == 0:
        return float(gap == 0)
    freedom = sum(errors) ** 2 / (
        errors[0] ** 2 / (len(values) - 1) + errors[1] ** 2 / (len(rivals) - 1)
    )
    return t_tail(gap / math.sqrt(sum(errors)), freedom)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values adjusted for having made them all, by Holm's method."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(float(adjusted[place]), 1.0) for place in np.argsort(order)]
