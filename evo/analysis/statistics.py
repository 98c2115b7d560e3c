"""Statistics over runs.

The measures follow Agarwal et al. (2021), "Deep RL at the edge of the statistical precipice": the
interquartile mean, and the probability of improvement.

scipy is imported inside the functions, so that `import evo` and `--help` do not wait for it.
"""

import math
from collections.abc import Sequence

import numpy as np

from evo.analysis.intervals import CONFIDENCE, Estimate
from games.contract import Array

RESAMPLES = 10_000
FEWEST_RUNS = 5
"""Fewer runs get no interval and no verdict. Four all fall on one side of their median in 12%."""
_FEWEST_EQUAL_RUNS = 10  # So many equal runs show that under a quarter of all runs would differ.
_FEWEST_RUNS_WITHIN = 7  # With fewer, the interval takes in every run.
_UNSEEN_RUN = 0.75  # Its weight beside a real run's, sized in tests/analysis/test_coverage.py.
_MOST_EXACT_PAIRS = 2500  # Without ties, the rank test is exact for up to 50 runs against 50.
_MOST_EXACT_SPLITS = 20_000  # With ties, it is exact for up to 8 runs against 8.


def interquartile_mean(values: Array) -> Array:
    """Return the mean (...) of `values` (..., n), without their lowest and highest quarter."""
    from scipy import stats

    # Sorting fixes the order of the sum, and so its rounding.
    return np.asarray(stats.trim_mean(np.sort(values), 0.25, axis=-1))


def run_bounds(values: Array, start: float, resamples: int = RESAMPLES) -> tuple[Array, Array]:
    """Return the low and high end (...) of the 95% interval of each interquartile mean.

    It is a Bayesian bootstrap over the runs. A few runs may all succeed though many would fail, so
    each end allows for one more run: the most extreme so far, or one that has stayed at `start`.
    Neither end can leave the range of those, so both are figures that a run can have.

    Args:
        values: A figure of each run, of shape (..., runs).
        start: That figure at the start of a run.
        resamples: The size of the bootstrap.

    Returns:
        The two ends. They are NaN where the runs are too few for an interval.
    """
    ordered = np.sort(values)  # The order of the runs must not change the result.
    count = ordered.shape[-1]
    if count < FEWEST_RUNS:
        return np.full(ordered.shape[:-1], np.nan), np.full(ordered.shape[:-1], np.nan)
    low = _low_end(ordered, start, resamples)
    high = -_low_end(-ordered[..., ::-1], -start, resamples)
    is_unknown = (low == high) & (count < _FEWEST_EQUAL_RUNS)
    return np.where(is_unknown, np.nan, low), np.where(is_unknown, np.nan, high)


def _low_end(ordered: Array, start: float, resamples: int) -> Array:
    """Return the low end (...) of the interval of sorted values (..., runs)."""
    count = ordered.shape[-1]
    lowest = np.minimum(ordered[..., :1], start)
    shares = np.random.default_rng(0).dirichlet([_UNSEEN_RUN] + [1] * count, resamples)
    weights = 2 * np.diff(shares.cumsum(axis=1).clip(0.25, 0.75), axis=1)
    # The unseen run is the lowest. Measuring from it keeps equal values exactly as they are.
    rises = np.quantile((ordered - lowest) @ weights.T, (1 - CONFIDENCE) / 2, axis=-1)
    end: Array = np.minimum(lowest[..., 0] + rises, interquartile_mean(ordered))
    return np.minimum(end, ordered[..., 0]) if count < _FEWEST_RUNS_WITHIN else end


def run_estimate(scores: Array, start: float) -> Estimate:
    """Return the interquartile mean of `scores` (runs,), with the interval of `run_bounds`."""
    centre = float(interquartile_mean(scores))
    low, high = run_bounds(scores, start)
    if np.isnan(low):
        return Estimate(centre, None, None)
    return Estimate(centre, float(low), float(high))


def chance_of_beating(scores: Array, rivals: Array) -> float:
    """Return the chance that one of `scores` (n,) beats one of `rivals` (m,). A tie counts half."""
    ordered = np.sort(rivals)
    beaten = np.searchsorted(ordered, scores, "left")
    beaten_or_tied = np.searchsorted(ordered, scores, "right")
    return float(np.mean(beaten + beaten_or_tied) / (2 * len(rivals)))


def rank_test(scores: Array, rivals: Array) -> float:
    """Return the two-sided p-value of Mann and Whitney's test of `scores` (n,) and `rivals` (m,).

    It is exact for small groups, and comes from seeded random permutations for large ones. Neither
    the order of the runs nor that of the two groups changes it.
    """
    from scipy import stats

    # One fixed order, with the smaller group first, gives the same random permutations each time.
    first, second = sorted([sorted(scores), sorted(rivals)], key=lambda group: (len(group), group))
    pooled = first + second
    has_ties = len(set(pooled)) < len(pooled)
    if not has_ties and len(first) * len(second) <= _MOST_EXACT_PAIRS:
        return float(stats.mannwhitneyu(first, second, method="exact").pvalue)

    # The "exact" method is wrong for ties, so the ranks are permuted. Equals share their mean rank.
    centred_ranks = stats.rankdata(pooled) - (len(pooled) + 1) / 2
    if len(first) == 1:  # scipy cannot permute a group of one. Each run is equally likely to be it.
        distances = np.abs(centred_ranks)
        return float(np.mean(distances >= distances[0]))
    splits = math.comb(len(pooled), len(first))
    result = stats.permutation_test(
        (centred_ranks[: len(first)], centred_ranks[len(first) :]),
        _distance_from_even,
        vectorized=True,
        n_resamples=splits if splits <= _MOST_EXACT_SPLITS else RESAMPLES,
        batch=RESAMPLES,
        alternative="greater",
        random_state=np.random.default_rng(0),
    )
    return float(result.pvalue)


def _distance_from_even(centred_ranks: Array, _rival_ranks: Array, axis: int) -> Array:
    """Return how far Mann and Whitney's U lies from its mean, in either direction."""
    distance: Array = np.abs(centred_ranks.sum(axis=axis))
    return distance


def t_test(values: Array, rivals: Array) -> float:
    """Return the two-sided p-value of Welch's test that `values` and `rivals` have equal means.

    Each is a vector of 2 values or more. If neither varies, the p-value is 1 for equal means and 0
    for different ones.
    """
    from scipy import stats

    spread = values.std(ddof=1)
    rival_spread = rivals.std(ddof=1)
    if spread == 0 and rival_spread == 0:
        return 1.0 if values.mean() == rivals.mean() else 0.0
    # `ttest_ind` would warn of lost precision whenever one side is constant.
    result = stats.ttest_ind_from_stats(
        mean1=values.mean(),
        std1=spread,
        nobs1=len(values),
        mean2=rivals.mean(),
        std2=rival_spread,
        nobs2=len(rivals),
        equal_var=False,
    )
    return float(result.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values in their given order, adjusted for their number by Holm's method."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for tests_before, index in enumerate(np.argsort(p_values)):
        tests_left = len(p_values) - tests_before
        highest = max(p_values[index] * tests_left, highest)
        adjusted[index] = min(float(highest), 1.0)
    return adjusted
