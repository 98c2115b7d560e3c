import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.algorithms.archives.cells import even_centroids
from evo.store.migrate import FORMAT, migrated_arrays

both = pytest.mark.parametrize("kind", [evo.MapElites, evo.CMAMAE])


def told(search, fitness, **stats):
    search.ask()
    search.tell(fitness, stats)
    return search


def test_each_cell_gets_the_best_genome_that_lies_in_it():
    elites = evo.MapElites(
        genes=3, pop=200, axes=["a", "b"], bins=4, ranges=[0, 4, -4, 0], sigma=0.3
    )
    for _ in range(150):
        a, b, c = elites.ask().T
        elites.tell(
            10 * np.clip(np.floor(a), 0, 3) + np.clip(np.floor(b), -4, -1) - np.abs(c - 2),
            {"a": a, "b": b},
        )
    np.testing.assert_allclose(
        elites.archive().fitness, 10 * np.arange(4)[:, None] + np.arange(-4, 0), atol=0.1
    )


@pytest.mark.parametrize(("low", "high"), [(0, 100), (0, 1), (-1, 1), (1000, 1007), (-0.3, 0.4)])
@pytest.mark.parametrize("is_fixed", [True, False])
def test_a_place_on_an_edge_is_in_the_higher_cell(low, high, is_fixed):
    for bins in (10, 49, 70, 100):
        places = (low + (high - low) * np.arange(bins + 1) / bins).round(12)
        ranges = [low, high] if is_fixed else []
        elites = evo.MapElites(genes=1, pop=bins + 1, axes=["a"], bins=bins, ranges=ranges)
        elites.ask()
        elites.tell(-np.arange(bins + 1), {"a": places})
        assert elites.archive().fitness.tolist() == [-cell for cell in range(bins)]


def test_an_archive_of_the_last_release_keeps_its_members_and_their_numbers():
    """There, 29 / 100 * 100 was in cell 28. The last member is a rival of the one before."""
    settings = {"axes": ["a"], "bins": 100, "ranges": [0, 100]}
    stored = {
        "genomes": np.float32([[1], [2], [3], [4]]),
        "places": np.array([[29], [29.5], [58], [58]]),
        "fitness": np.array([2.0, -30, 1, 9]),
        "trials": np.array([1.0, 1, 3, 1]),
        "played": np.zeros(4),
        "ranges": np.array([[0.0, 100]]),
    }
    arrays = {f"algorithm.{key}": one for key, one in stored.items()}
    meta = {"kind": "checkpoint", "format": FORMAT, "config": {"algo": settings}}
    arrays = migrated_arrays(meta, arrays | {"history": np.frombuffer(b"\n", "u1")})
    search = evo.MapElites(genes=1, pop=2, **settings)
    search.state |= {key.partition(".")[2]: one for key, one in arrays.items() if "." in key}
    assert search.elites().cells.tolist() == [[28], [29], [57]]
    assert search.elites().genomes.tolist() == [[1], [2], [3]]
    archive = search.archive()
    assert (archive.qd_offset, archive.qd_score, archive.coverage) == (-100, 273, 0.03)


def test_luck_does_not_hold_a_cell():
    """Every genome is worth 0, and each trial adds noise: the best of 6,000 trials is near 4."""
    elites, rng = (
        evo.MapElites(genes=2, pop=60, axes=["a"], bins=5, ranges=[-1, 1]),
        np.random.default_rng(0),
    )
    for _ in range(100):
        elites.tell(rng.normal(size=60), {"a": elites.ask()[:, 0]})
    assert np.nanmean(elites.archive().fitness) < 1.3


def test_a_lucky_newcomer_does_not_displace_a_proven_elite():
    elites = evo.MapElites(genes=1, pop=4, axes=["a"], replay=0.5, start=[7])

    def tell(newcomers):
        elites.tell(np.where(elites.ask()[:, 0] == 7, 10, newcomers), {"a": np.zeros(4)})

    for newcomers in (0, 0, 0, 15, 0, 0, 0):
        tell(newcomers)
        assert elites.candidates().tolist() == [[7]]


def test_the_ranges_grow_to_fit():
    elites = evo.MapElites(genes=1, pop=3, axes=["a"], bins=2)
    for places in ([1, 2, 3], [1, -5, 11]):
        elites.ask()
        elites.tell(np.zeros(3), {"a": np.array(places)})
    assert elites.archive().edges[0].tolist() == [-5, 3, 11]


@both
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"axes": []}, "at least one stat"),
        ({"axes": ["a", "a"]}, "all different"),
        ({"ranges": [0, 1, 5, 5]}, "a higher end"),
        ({"ranges": [(0, 1)]}, "There are 2 axes"),
        ({"ranges": [None, (0, 1)]}, "for each axis"),
        ({"ranges": {"a": (0, 1), "b": (0, 1)}}, "for each axis"),
        ({"stat_ranges": {"a": (1, 0)}}, "stat_ranges"),
        ({"ranges": [(0, math.inf), (0, 1)]}, "ranges"),
        ({"ranges": [(-1e308, 1e308), (0, 1)]}, "ranges"),
        ({"bins": [2, 3, 4]}, "one for each of 2 axes"),
        ({"bins": [2, 1]}, "bins"),
        ({"bins": 5, "cells": 10}, "Give one"),
        ({"axes": list("abcdefg"), "bins": 2}, "algo.cells=1000"),
        ({"axes": list("abcdef"), "bins": 100}, "10,000,000 cells"),
        ({"qd_offset": math.nan}, "qd_offset"),
    ],
)
def test_bad_settings_are_refused(kind, settings, words):
    with pytest.raises(evo.InputError, match=words):
        kind(genes=2, pop=4, **{"axes": ["a", "b"]} | settings)


@both
@pytest.mark.parametrize(
    ("stats", "words"),
    [
        ({"aa": np.zeros(4)}, "no stat a"),
        ({"a": np.zeros(3)}, "a row"),
        ({"a": [math.nan] * 4}, "finite"),
    ],
)
def test_bad_stats_are_refused_and_change_nothing(kind, stats, words):
    search = told(kind(genes=2, pop=4, axes=["a"]), np.ones(4), a=np.arange(4))
    before = {key: one.copy() for key, one in search.state.items()}
    with pytest.raises(evo.InputError, match=words):
        told(search, np.zeros(4), **stats)
    np.testing.assert_equal(search.state, before)


@both
@given(st.lists(st.integers(2, 5), min_size=1, max_size=6), st.integers(0, 2**32), st.booleans())
def test_without_luck_a_cell_has_the_fittest_that_ever_lay_in_it(kind, bins, seed, is_voronoi):
    rng, axes = np.random.default_rng(seed), list("abcdef"[: len(bins)])
    layout = {"cells": 7} if is_voronoi else {"bins": bins}
    ranges = [(-1, 2 + axis) for axis in range(len(axes))]
    search = kind(genes=3, pop=12, axes=axes, ranges=ranges, replay=0, qd_offset=-9, **layout)
    low, high = np.transpose(ranges)
    best = {}
    for _ in range(5):
        genomes, fitness = search.ask(), rng.normal(size=12)
        places = rng.uniform(low - 1, high + 1, (12, len(axes)))
        search.tell(fitness, dict(zip(axes, places.T, strict=True)))
        shares = (places.clip(low, high) - low) / (high - low)
        if is_voronoi:
            centroids = (search.archive().centroids - low) / (high - low)
            cells = np.linalg.norm(shares[:, None] - centroids, axis=2).argmin(axis=1)[:, None]
        else:
            cells = np.minimum(shares * bins, np.subtract(bins, 1)).astype(int)
        for cell, value, genome in zip(map(tuple, cells), fitness, genomes.tolist(), strict=True):
            best[cell] = max(best.get(cell, (-math.inf,)), (value, genome))
    elites, archive = search.elites(), search.archive()
    assert list(map(tuple, elites.cells)) == sorted(best)
    found = zip(elites.fitness, elites.genomes.tolist(), strict=True)
    assert list(found) == [best[cell] for cell in sorted(best)]
    assert archive.fitness[*elites.cells.T].tolist() == elites.fitness.tolist()
    assert archive.coverage == len(best) / (7 if is_voronoi else math.prod(bins))
    assert archive.qd_score == pytest.approx(sum(value + 9 for value, _ in best.values()))


@both
@given(st.integers(0, 2**32), st.booleans())
def test_with_luck_each_member_keeps_the_means_of_its_own_trials(kind, seed, grows):
    rng, trials = np.random.default_rng(seed), {}
    ranges = [] if grows else [-2, 2]
    search = kind(genes=3, pop=10, axes=["a"], bins=6, ranges=ranges, replay=0.5, seed=seed)
    for _ in range(12):
        genomes, results = search.ask(), rng.normal(size=(10, 2))
        search.tell(results[:, 0], {"a": results[:, 1]})
        for genome, result in zip(genomes, results, strict=True):
            trials.setdefault(genome.tobytes(), []).append(result)
        elites, edges = search.elites(), search.archive().edges[0]
        own = [trials[genome.tobytes()] for genome in elites.genomes]
        assert elites.trials.tolist() == list(map(len, own))
        means = np.array([np.mean(one, axis=0) for one in own])
        np.testing.assert_allclose(np.column_stack([elites.fitness, elites.places]), means)
        assert elites.cells[:, 0].tolist() == np.digitize(means[:, 1], edges[1:-1]).tolist()
        assert len(set(elites.cells[:, 0])) == len(elites.cells)


@pytest.mark.parametrize(
    ("lowest", "offset"), [(3, 0), (0, 0), (-0.2, -1), (-10, -10), (-11, -100), (-4e5, -1e6)]
)
def test_the_offset_stays_below_every_elite(lowest, offset):
    search = evo.MapElites(genes=1, pop=2, axes=["a"], bins=3, ranges=[0, 3], replay=0)
    assert told(search, [4, 5], a=[0, 1]).archive().qd_offset == 0
    told(search, [lowest, -1e9], a=[2, 1])  # The second becomes no elite.
    assert search.archive().qd_score == pytest.approx(lowest + 9 - 3 * offset)
    assert told(search, [6, 6], a=[2, 1]).archive().qd_offset == offset


def test_an_offset_that_is_given_stays_and_is_warned_of():
    search = evo.MapElites(genes=1, pop=2, axes=["a"], ranges=[0, 1], replay=0, qd_offset=-2)
    assert not search.advice_on_row(told(search, [-2, 5], a=[0, 1]).diagnostics())
    assert told(search, [-5, 0], a=[0.5, 1]).archive().qd_score == 4
    assert "algo.qd_offset" in search.advice_on_row(search.diagnostics())[0]


def test_a_declared_range_grows_once_it_is_wrong_and_a_given_one_never():
    declared = evo.MapElites(genes=1, pop=2, axes=[" A"], bins=2, stat_ranges={"a": (0, 1)})
    given = evo.MapElites(genes=1, pop=2, axes=[" A"], bins=2, ranges=(0, 1))
    for places, coverage, end in (([0.2, 1 + 1e-12], 1, 1), ([0, 4], None, 4)):
        for search in (declared, given):
            search.replay = 0
            told(search, [1, 1], **{" A": places})
        assert (declared.archive().coverage, declared.archive().edges[0][-1]) == (coverage, end)
        assert (given.archive().coverage, given.archive().edges[0][-1]) == (1, 1)


def test_once_replays_end_a_proven_elite_is_beaten_at_once():
    search = evo.MapElites(genes=1, pop=4, axes=["a"], replay=0.5)
    for _ in range(4):
        told(search, np.ones(4), a=np.zeros(4))
    assert search.elites().trials[0] >= 3
    search.replay = 0
    assert told(search, [0, 2, 0, 0], a=np.zeros(4)).elites().fitness.tolist() == [2]


def test_without_ranges_there_is_no_coverage_and_the_column_counts():
    search = told(evo.MapElites(genes=1, pop=3, axes=["a"]), np.ones(3), a=[0, 5, 9])
    assert search.archive().coverage is None
    assert search.diagnostics()["coverage"] == search.diagnostics()["elites"] == 3


@pytest.mark.parametrize("axes", [2, 8])
def test_voronoi_cells_are_far_more_alike_than_random_ones(axes):
    rng = np.random.default_rng(1)
    points = rng.random((20_000, axes))

    def spread(centroids):
        sizes = np.bincount(np.linalg.norm(points[:, None] - centroids, axis=2).argmin(axis=1))
        return sizes.std() / sizes.mean()

    assert spread(even_centroids(40, axes)) < 0.5 * spread(rng.random((40, axes)))


def test_elites_that_were_handed_out_do_not_change():
    search = evo.MapElites(genes=1, pop=2, axes=["a"], ranges=[0, 1], replay=0)
    elites, archive = told(search, [1, 1], a=[0, 1]).elites(), search.archive()
    genomes = elites.genomes.copy()
    told(search, [2, 2], a=[0, 1])
    assert (elites.fitness.tolist(), np.nanmax(archive.fitness)) == ([1, 1], 1)
    assert (elites.genomes == genomes).all()


def test_the_corrected_archive_is_not_chosen_by_the_fresh_results():
    search = evo.MapElites(genes=1, pop=3, axes=["a"], bins=3, ranges=[0, 3], replay=0)
    told(search, [5, 9, 7], a=[0.5, 1.5, 2.5])
    corrected = search.store.corrected(np.array([8.0, 2, 6]), np.array([[0.1], [0.2], [9]]))
    assert corrected.elites().fitness.tolist() == [2, 6]
    assert (corrected.qd_score, corrected.coverage) == (8, 2 / 3)
    assert search.archive().qd_score == 21


def test_an_archive_is_empty_and_finite_before_the_first_generation():
    archive = evo.MapElites(genes=3, pop=4, axes=("a", "b"), bins=2).archive()
    assert [edges.tolist() for edges in archive.edges] == [[0, 0.5, 1], [0, 0.5, 1]]
    assert np.isnan(archive.fitness).all()
