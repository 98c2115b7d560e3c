import numpy as np
import pytest

import evo
from evo.plot import main
from tests.support.runs import SMALL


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


def test_an_archive_of_the_last_release_keeps_its_members_until_it_goes_on():
    elites = evo.MapElites(genes=1, pop=2, axes=["a"], bins=100, ranges=[0, 100])
    elites.ask()
    elites.tell([2, 1], {"a": np.array([29, 58])})
    elites.state["edge_slack"] = np.array(0.0)  # As the migration sets it.
    assert elites.elites().cells.tolist() == [[28], [57]]
    elites.ask()
    elites.tell([2, 0], {"a": np.array([29, 58])})
    assert elites.elites().cells.tolist() == [[29], [58]]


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


@pytest.mark.parametrize("axes", ["[turn_bias, steps]", "won"])
def test_a_run_draws_its_heat_map(axes, tmp_path):
    run = evo.train(**SMALL, generations=4, algo={"name": "map_elites", "axes": axes}, out="run")
    assert run.history.coverage.between(0, 1, "right").all()
    assert main(["run", "metric=archive", "report=false"]) == 0
    assert (tmp_path / "run/archive_plot.png").stat().st_size and (
        run.path / "archive.png"
    ).stat().st_size


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"axes": "[step]"}, "Did you mean steps"),
        ({"axes": "[]"}, "one stat"),
        ({"ranges": "[0,1,5,5]"}, "a higher end"),
    ],
)
def test_bad_axes_are_refused(settings, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(algo={"name": "map_elites", **settings})


def test_an_archive_is_empty_and_finite_before_the_first_generation():
    archive = evo.MapElites(genes=3, pop=4, axes=("a", "b"), bins=2).archive()
    assert [edges.tolist() for edges in archive.edges] == [[0, 0.5, 1], [0, 0.5, 1]]
    assert np.isnan(archive.fitness).all()
