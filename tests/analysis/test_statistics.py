import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evo.analysis import statistics
from evo.analysis.bands import band
from evo.analysis.curves import draw_comparison
from evo.analysis.groups import Group, find_results
from evo.training.diagnostics import diversity, noise_share
from tests.support.fake_runs import fake_runs


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert statistics.interquartile_mean(np.array([100, 1, 2, 3, 6, 5, 4, -50])) == 3.5
    assert statistics.interquartile_mean(np.array([1, 2, 6])) == 3


def group_of(*curves):
    tables = [pd.DataFrame({"generation": range(len(one)), "score_mean": one}) for one in curves]
    return Group({}, "", [SimpleNamespace(history=table, summary=None) for table in tables])


@pytest.mark.parametrize("runs", [5, 10])
def test_a_band_has_the_interval_of_the_table(runs):
    scores = np.random.default_rng(0).normal(40, 5, runs)
    curve = band(group_of(*[[3, score] for score in scores]), "generation", "score_mean")
    _, low, high = statistics.run_estimate(scores, start=3)
    # A band has fewer resamples.
    assert (curve.low[1], curve.high[1]) == pytest.approx((low, high), abs=0.1 * (high - low))


@pytest.mark.parametrize("runs", [5, 6, 9, 20])
def test_a_band_stays_where_scores_can_be(runs):
    curves = np.random.default_rng(0).lognormal(np.linspace(-3, 9, 30), 2, (runs, 30)).clip(0, 500)
    curve = band(group_of(*curves), "generation", "score_mean")
    assert np.isfinite(curve.low[:20]).all()
    assert 0 <= np.nanmin(curve.low) < np.nanmax(curve.high) <= 500


def test_a_few_runs_are_drawn_one_by_one_and_without_a_band(small_run):
    fake_runs(small_run, [0, 100, 40])
    figure = draw_comparison(find_results([Path("study")]), ["score"], "generation")
    shaded, runs = figure.axes[0].collections
    assert not shaded.get_paths() and len(runs.get_segments()) == 3
    assert figure.axes[0].get_ylim() == pytest.approx((-5, 105))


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


def test_a_few_runs_or_a_few_equal_ones_get_no_interval():
    assert statistics.run_estimate(np.array([3.0]), 0) == (3, None, None)
    assert statistics.run_estimate(np.arange(4.0), 0) == (1.5, None, None)
    assert statistics.run_estimate(np.full(9, -200.0), start=-200) == (-200, None, None)
    assert statistics.run_estimate(np.full(20, 0.1), start=0.1) == pytest.approx((0.1, 0.1, 0.1))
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
