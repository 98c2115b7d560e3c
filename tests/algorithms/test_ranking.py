import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo.algorithms import ranking

FITNESS = st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20)
SELECTIONS = [ranking.roulette, ranking.rank, lambda fitness: ranking.tournament(fitness, 3)]


@pytest.mark.parametrize(
    ("fitness", "chances"),
    [
        ([10, 30, 60], [0.1, 0.3, 0.6]),
        ([0, 1, 3], [0, 0.25, 0.75]),
        ([0, 0], [0.5, 0.5]),
        ([7, 7], [0.5, 0.5]),
        ([-7, -7], [0.5, 0.5]),
        ([-3, -2, 0], [0, 0.25, 0.75]),
        ([-1e308, 1e308, 1e308], [0, 0.5, 0.5]),
    ],
)
def test_roulette(fitness, chances):
    np.testing.assert_allclose(ranking.roulette(np.float64(fitness)), chances)


def test_rank_shares_ties():
    np.testing.assert_allclose(ranking.rank(np.array([5.0, -1, 5, 99])), [0.25, 0.1, 0.25, 0.4])


def test_tournament_equals_counting_every_draw():
    fitness, wins = np.array([2.0, 0, 2, 1]), np.zeros(4)
    for entrants in itertools.product(range(4), repeat=3):
        wins[max(entrants, key=fitness.__getitem__)] += 1
    np.testing.assert_allclose(ranking.tournament(fitness, 3), wins / 64)


@pytest.mark.parametrize("select", SELECTIONS)
@given(FITNESS)
def test_chances_sum_to_one_and_never_favour_the_less_fit(select, values):
    chances = select(np.sort(values))
    assert chances.sum() == pytest.approx(1)
    assert chances.min() >= 0
    assert (np.diff(chances) >= -1e-12).all()


def test_best_first_sorts_by_fitness_and_breaks_ties_at_random():
    fitness = np.array([1.0, 5, 1, 9])
    orders = {tuple(ranking.best_first(fitness, np.random.default_rng(seed))) for seed in range(20)}
    assert orders == {(3, 1, 0, 2), (3, 1, 2, 0)}


@given(st.lists(st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 2.0, 1e300]), max_size=200))
def test_the_quick_order_is_the_stable_one(values):
    values = np.array(values)
    assert ranking.stable_order(values).tolist() == np.argsort(values, kind="stable").tolist()


def test_picks_follow_their_chances_and_not_each_other():
    picks = ranking.picked(np.array([0, 0.2, 0, 0.8, 0]), 20_000, np.random.default_rng(0))
    assert set(picks) == {1, 3} and (picks == 1).mean() == pytest.approx(0.2, abs=0.01)
    assert abs(np.corrcoef(picks[::2], picks[1::2])[0, 1]) < 0.03
