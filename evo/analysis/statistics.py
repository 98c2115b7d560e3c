"""Statistics over runs.

The measures follow Agarwal et al. (2021), "Deep RL at the edge of the statistical precipice": the
interquartile mean, and the probability of improvement.

scipy is imported inside the functions, so that `import evo` and `--help` do not wait for it.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from evo.analysis.intervals import CONFIDENCE, Estimate
from games.core.contract import Array

RESAMPLES = 10_000
_FEWEST_RUNS_FOR_BOOTSTRAP = 10  # With fewer, the bootstrap alone may miss too often.
_MOST_EXACT_PAIRS = 2500  # Without ties, the rank test is exact for up to 50 runs against 50.
_MOST_EXACT_SPLITS = 20_000  # With ties, it is exact for up to 8 runs against 8.


def interquartile_mean(values: Array) -> Array:
    """Return the mean (...) of `values` (..., n), without their lowest and highest quarter."""
    ordered = np.sort(values)
    count = ordered.shape[-1]
    return np.asarray(ordered[..., count // 4 : count - count // 4].mean(axis=-1))


def _t_quantile(degrees_of_freedom: int) -> float:
    from scipy import special  # It loads far sooner than scipy.stats.

    return float(special.stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))


def run_bounds(values: Array, resamples: int = RESAMPLES) -> tuple[Array, Array]:
    """Return the low and high end (...) of the 95% interval of each interquartile mean.

    `values` is (..., runs), with 2 runs or more.

    A bootstrap never reaches past the lowest and the highest run, and the truth often lies there
    when runs are few. So for few runs, the interval also takes in Student's interval of their mean.
    It passes 0 only if a run does, and likewise 1 if all values could be shares. If those few
    runs are all equal, as at a game's cap, they show no spread, and both ends are NaN.
    """
    ordered = np.sort(values)  # The order of the runs must not change the result.
    count = ordered.shape[-1]
    low, high = _bootstrap_bounds(ordered, resamples)
    if count >= _FEWEST_RUNS_FOR_BOOTSTRAP:
        return low, high
    mean = ordered.mean(axis=-1)
    reach = _t_quantile(count - 1) * ordered.std(axis=-1, ddof=1) / math.sqrt(count)
    lowest, highest = ordered[..., 0], ordered[..., -1]
    floor = np.where(lowest >= 0, 0, -np.inf)
    ceiling = np.select([highest < 0, (lowest >= 0) & (highest <= 1)], [0, 1], np.inf)
    low, high = np.minimum(low, mean - reach), np.maximum(high, mean + reach)
    low, high = np.maximum(low, floor), np.minimum(high, ceiling)
    return np.where(lowest < highest, low, np.nan), np.where(lowest < highest, high, np.nan)


def _bootstrap_bounds(values: Array, resamples: int) -> tuple[Array, Array]:
    """Return the ends (...) of the bootstrap interval of sorted `values` (..., runs).

    Plain percentiles are too narrow for few runs, so they are widened as Student's t widens the
    normal interval (the expanded percentile interval of Hesterberg, 2015).
    """
    count = values.shape[-1]
    picks = np.random.default_rng(0).integers(count, size=(resamples, count))
    means = interquartile_mean(values[..., picks])
    expanded_z = math.sqrt(count / (count - 1)) * _t_quantile(count - 1)
    tail = NormalDist().cdf(-expanded_z)
    low, high = np.quantile(means, [tail, 1 - tail], axis=-1)
    return low, high


def run_estimate(scores: Array) -> Estimate:
    """Return the interquartile mean of `scores` (runs,), with an interval if there are several."""
    centre = float(interquartile_mean(scores))
    low, high = run_bounds(scores) if len(scores) > 1 else (np.nan, np.nan)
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
