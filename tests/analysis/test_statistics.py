import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evo.analysis import statistics
from evo.analysis.bands import band
from evo.analysis.groups import Group
from evo.training.diagnostics import diversity, noise_share


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert statistics.interquartile_mean(np.array([100, 1, 2, 3, 6, 5, 4, -50])) == 3.5
    assert statistics.interquartile_mean(np.array([1, 2, 6])) == 3


def test_two_runs_get_students_interval():
    assert statistics.run_estimate(np.array([23.0, 21])) == pytest.approx(
        (22, 22 - 12.7062, 22 + 12.7062), abs=1e-4
    )


@pytest.mark.parametrize("runs", [2, 3, 5, 10])
def test_a_band_has_the_interval_of_the_table(runs):
    scores = np.random.default_rng(0).normal(40, 5, runs)
    histories = [pd.DataFrame({"generation": [0], "score_mean": [score]}) for score in scores]
    group = Group({}, "", [SimpleNamespace(history=table, summary=None) for table in histories])
    curve = band(group, "generation", "score_mean")
    _, low, high = statistics.run_estimate(scores)
    # A band has fewer resamples.
    assert (curve.low[0], curve.high[0]) == pytest.approx((low, high), abs=0.1 * (high - low))


@pytest.mark.parametrize("runs", [2, 3, 5, 9, 20])
def test_a_band_stays_where_scores_can_be(runs):
    scores = np.random.default_rng(0).lognormal(np.linspace(-3, 9, 30), 2, (runs, 30)).T
    assert statistics.run_bounds(scores)[0].min() >= 0
    assert statistics.run_bounds(-scores)[1].max() <= 0
    assert statistics.run_bounds(scores / scores.max(axis=1, keepdims=True))[1].max() <= 1


def test_the_chance_of_beating_counts_ties_as_half():
    assert statistics.chance_of_beating(np.array([1, 3]), np.array([1, 2])) == 0.625


def test_p_values():
    apart = statistics.rank_test(np.arange(5.0) + 10, np.arange(5.0))
    assert apart == pytest.approx(2 / 252)
    assert statistics.rank_test(np.ones(5), np.ones(6)) == 1
    assert statistics.t_test(np.array([1.0, 2, 3]), np.zeros(2)) == pytest.approx(0.07418, abs=1e-5)
    assert statistics.t_test(np.ones(3), np.ones(3)) == 1
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_t_test_of_constant_values():
    assert statistics.t_test(np.ones(3), np.zeros(2)) == 0
    assert statistics.t_test(np.full(3, 5.0), np.array([6.0, 7, 8])) == pytest.approx(
        0.07418, abs=1e-5
    )


@pytest.mark.parametrize(
    ("scores", "rivals"),
    [
        ([1, 4, 6, 8, 9], [0, 2, 3, 5, 7, -1]),
        ([1, 2, 2, 3, 3], [0, 0, 1, 1, 2, 3]),
        ([1, 1, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0]),
        ([0, 0, 1, 1, 2], [2]),
    ],
)
def test_the_rank_test_equals_counting_every_split(scores, rivals):
    pooled = np.array(scores + rivals)

    def lead(picks):
        """Return the pairs that the picked runs win or lose on balance."""
        others = np.delete(pooled, picks)
        return abs(np.sign(pooled[picks, None] - others).sum())

    splits = itertools.combinations(range(len(pooled)), len(scores))
    leads = np.array([lead(list(picks)) for picks in splits])
    as_extreme = np.mean(leads >= leads[0])
    assert statistics.rank_test(np.array(scores), np.array(rivals)) == pytest.approx(as_extreme)


@pytest.mark.parametrize("runs", [6, 15, 60])
@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_the_rank_test_ignores_the_order_of_the_runs(runs, decimals):
    rng = np.random.default_rng(0)
    scores = rng.normal(0.2, 1, runs).round(decimals)
    rivals = rng.normal(0, 1, runs + 1).round(decimals)
    p_value = statistics.rank_test(scores, rivals)
    assert statistics.rank_test(rng.permutation(scores), rng.permutation(rivals)) == p_value
    assert statistics.rank_test(rivals, scores) == p_value


def test_one_odd_run_among_many_equal_ones_is_no_evidence():
    """The odd run falls in the small group one time in seven."""
    p_value = statistics.rank_test(np.array([1.0, 0, 0, 0, 0]), np.zeros(30))
    assert p_value == pytest.approx(1 / 7, abs=0.015)


def test_one_run_or_equal_runs_have_an_estimate():
    assert statistics.run_estimate(np.array([3.0])) == (3, None, None)
    assert statistics.run_estimate(np.full(6, 3.0)) == (3, None, None)
    assert statistics.run_estimate(np.full(10, 3.0)) == (3, 3, 3)
    assert statistics.rank_test(np.array([1.0]), np.array([1.0])) == 1


@pytest.mark.parametrize(("luck", "share"), [(0, 0), (5**0.5, 0.5), (1000, 1)])
def test_the_noise_share_finds_a_known_truth(luck, share):
    rng = np.random.default_rng(0)
    skill, hardness = rng.normal(size=(50_000, 1)), rng.normal(0, 50, 5)
    assert noise_share(skill + hardness + rng.normal(0, luck, (50_000, 5))) == pytest.approx(
        share, abs=0.04
    )


def test_diagnostics_of_plain_cases():
    assert np.isnan([noise_share(np.zeros((4, 3))), noise_share(np.arange(4.0)[:, None])]).all()
    assert diversity(np.array([[0, 1], [4, 5]])) == 2
