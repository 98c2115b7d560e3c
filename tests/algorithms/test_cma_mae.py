import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.algorithms.archives.thresholds import move_thresholds, no_thresholds, raise_thresholds

GRID = {"axes": ["x", "y"], "bins": 20, "ranges": [(-20, 20)] * 2, "replay": 0}


def on_the_sphere(search, generations):
    for _ in range(generations):
        genomes = search.ask()
        x, y = genomes.clip(-2, 2).reshape(search.pop, 2, -1).sum(axis=2).T
        search.tell(100 - ((genomes - 1) ** 2).mean(axis=1), {"x": x, "y": y})
    return search


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_thresholds_follow_the_papers_rule_for_a_batch(seed, rate):
    rng, state, expected = np.random.default_rng(seed), no_thresholds(), np.full(9, -1.0)
    for _ in range(6):
        cells, fitness = rng.integers(9, size=8), rng.normal(size=8)
        gains = raise_thresholds(state, cells, fitness, floor=-1, rate=rate)
        np.testing.assert_allclose(gains, fitness - expected[cells], atol=1e-12)
        for cell in range(9):
            if len(entered := fitness[(cells == cell) & (fitness > expected[cell])]):
                kept = (1 - rate) ** len(entered)
                expected[cell] = kept * expected[cell] + (1 - kept) * entered.mean()


def test_cells_that_merge_keep_their_highest_threshold():
    state = {"threshold_cells": np.array([0, 1, 5]), "thresholds": np.array([1.0, 3, 2])}
    move_thresholds(state, np.array([4, 4, 2]))
    assert (state["threshold_cells"].tolist(), state["thresholds"].tolist()) == ([2, 4], [2, 3])


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_it_fills_more_of_the_archive_than_map_elites(covariance):
    shared = {"genes": 20, "pop": 75, "start": np.zeros(20), "sigma": 0.1, **GRID}
    ours = evo.CMAMAE(**shared, emitters=4, archive_rate=0.1, covariance=covariance)
    plain = evo.MapElites(**shared, line_sigma=0)
    scores = [on_the_sphere(one, 150).archive().qd_score for one in (ours, plain)]
    assert scores[0] > 1.3 * scores[1]


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_with_a_rate_of_zero_it_optimises_and_restarts_when_converged(covariance):
    search = evo.CMAMAE(genes=4, pop=24, emitters=2, archive_rate=0, covariance=covariance, **GRID)
    assert on_the_sphere(search, 250).elites().fitness.max() > 100 - 1e-9
    assert search.diagnostics()["restarts"] >= 2


def test_a_flat_fitness_does_not_stop_it_exploring():
    search = evo.CMAMAE(genes=2, pop=36, axes=["x", "y"], ranges=[(-9, 9)] * 2, replay=0)
    for _ in range(300):
        x, y = search.ask().T
        search.tell(np.zeros(36), {"x": x, "y": y})
    assert search.archive().coverage > 0.5


@pytest.mark.parametrize(("pop", "emitters"), [(2, None), (3, None), (7, 3), (37, 2), (100, None)])
@pytest.mark.parametrize("replay", [0, 0.9])
@pytest.mark.parametrize("bounds", [(), (0, 0.5)])
def test_any_population_is_shared_out(pop, emitters, replay, bounds):
    settings = GRID | {"replay": replay, "emitters": emitters, "bounds": bounds}
    search = on_the_sphere(evo.CMAMAE(genes=4, pop=pop, start=np.zeros(4), **settings), 100)
    assert search.elites().fitness.max() > 99.1  # The start has 99.
    if bounds:
        assert 0 <= search.ask().min() <= search.ask().max() <= 0.5


def test_too_many_emitters_or_genes_are_refused():
    with pytest.raises(evo.InputError, match="emitters=3 needs pop=6"):
        evo.CMAMAE(genes=2, pop=5, emitters=3)
    with pytest.raises(evo.InputError, match="up to 2,000 genes"):
        evo.CMAMAE(genes=2001, pop=5, covariance="full")


def test_a_negative_fitness_does_not_fence_it_in():
    search = evo.CMAMAE(genes=20, pop=180, **GRID | {"ranges": [(-50, 50)] * 2, "bins": 30})
    for _ in range(200):
        genomes = search.ask()
        x, y = genomes.reshape(180, 2, -1).sum(axis=2).T
        search.tell(-(genomes**2).sum(axis=1), {"x": x, "y": y})
    assert search.archive().coverage > 0.8
