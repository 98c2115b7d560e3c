"""Runs that keep an archive: what they report, and that they work with the rest."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
import games
from evo import plot
from evo import run as run_command
from evo.analysis.archive import draw_archive
from evo.analysis.comparison import compare
from evo.analysis.curves import draw_comparison
from evo.analysis.elites import saved_archive
from evo.analysis.groups import find_results
from evo.analysis.projection import projected
from evo.store.run_folder import RunFolder
from evo.training.diagnostics import whole_run_cells
from evo.training.plan import plan_run
from games.snake import Snake
from tests.support.runs import SMALL, SMALL_WORDS, outcome, python

KNOWN = {"axes": ["turn_bias", "died_wall"], "bins": [3, 4]}
SIX = ["turn_bias", "died_wall", "died_body", "fruits", "steps", "left_turns / steps"]
KINDS = {
    "grid": {"algo": {"name": "map_elites", **KNOWN}},
    "voronoi": {"algo": {"name": "map_elites", "cells": 20}},
    "neat": {"algo": {"name": "map_elites", **KNOWN}, "net": "neat"},
    "cma_mae": {"algo": {"name": "cma_mae", "emitters": 3}},
    "full cma_mae": {"algo": {"name": "cma_mae", "covariance": "full"}, "net.hidden": [2]},
    "bounded cma_mae": {"algo": {"name": "cma_mae", "bounds": [-1, 1], **KNOWN}},
    "cma_mae on islands": {"algo": "cma_mae", "islands": 2, "migrate.every": 2},
}
every_kind = pytest.mark.parametrize("keys", KINDS.values(), ids=list(KINDS))


def all_of(run):
    return outcome(run), (run.path / "archive.csv").read_text(), run.summary["archive"]


def bowl(x):
    return {"score": 5 - float(x @ x), "first": x[0], "second": x[1]}


@every_kind
def test_it_resumes_to_the_same_bytes_with_any_workers(keys):
    whole = evo.train(**SMALL, **keys, generations=7, workers=1)
    evo.train(**SMALL, **keys, generations=3, out="run")
    assert all_of(evo.train(resume="run", generations=7)) == all_of(whole)


@pytest.mark.slow
def test_ray_gives_the_same_bytes():
    runs = {kind: SMALL | KINDS[kind] for kind in ("voronoi", "neat", "cma_mae on islands")}
    train = "evo.train(**keys, generations=5, backend='ray', out=kind)"
    python("-c", f"import evo\nfor kind, keys in {runs}.items(): {train}")
    for kind, keys in runs.items():
        assert all_of(evo.Run(kind)) == all_of(evo.train(**keys, generations=5, backend="local"))


@pytest.mark.parametrize("kind", ["grid", "neat", "cma_mae"])
@pytest.mark.parametrize("whole", [False, True])
def test_it_starts_from_another_run(kind, whole):
    keys = {**SMALL, **KINDS[kind], "generations": 3}
    earlier = evo.train(**keys)
    first, *_ = evo.iterate(**keys, init=earlier.path, init_population=whole)
    known = np.load(earlier.path / "checkpoint.npz")["genomes"] if whole else [earlier.best.genome]
    assert {one.tobytes() for one in known} <= {one.tobytes() for one in first.genomes}


def test_the_corrected_archive_is_what_the_elites_do_on_test_episodes():
    test = {"episodes": 20, "elite_episodes": 5, "game": {"size": 6}}
    keys = {key: one for key, one in SMALL.items() if key != "test.episodes"}
    run = evo.train(
        **keys, **KINDS["grid"], fitness="steps", aggregate="min", generations=6, test=test
    )
    table, summary = pd.read_csv(run.path / "archive.csv"), run.summary["archive"]
    for row in table.itertuples():
        stats = evo.evaluate(run, member=row.member, episodes=6).stats
        assert row.fitness_test == pytest.approx(stats["steps"].reshape(2, 3).min(axis=1).mean())
        assert row.died_wall_test == pytest.approx(stats["died_wall"].mean())
        assert row.died_wall_cell_test == min(int(4 * row.died_wall_test + 1e-9), 3)
    held = table[table.holds_cell_test == 1]
    cells = ["turn_bias_cell_test", "died_wall_cell_test"]
    assert len(held) == len(held.groupby(cells)) == len(table.groupby(cells))
    assert summary["corrected"] == {
        "elites": len(held),
        "coverage": len(held) / 12,
        "qd_score": pytest.approx(held.fitness_test.sum()),
        "best_fitness": pytest.approx(held.fitness_test.max()),
        "episodes": 6,
    }
    last = run.history.iloc[-1]
    assert summary["optimistic"]["qd_score"] == pytest.approx(table.fitness.sum()) == last.qd_score
    assert summary["optimistic"]["coverage"] == last.coverage == len(table) / 12
    assert (summary["ranges"], summary["qd_offset"]) == ([[0, 1], [0, 1]], 0)


def test_its_trials_are_as_long_as_at_the_end_of_training():
    keys = SMALL | KINDS["grid"] | {"aggregate": "min", "fitness": "steps", "generations": 3}
    scheduled = evo.train(**keys | {"episodes": 1, "schedule.episodes": "3"})
    assert scheduled.summary["archive"] == evo.train(**keys).summary["archive"]


def test_islands_count_from_one_offset():
    rows = [
        {"elites": 2, "qd_score": 5, "qd_offset": 0},
        {"elites": 4, "qd_score": 9, "qd_offset": -10},
    ]
    assert whole_run_cells(rows, None) == {"elites": 3, "qd_score": 17, "qd_offset": -10}


def test_luck_is_gone_from_the_corrected_archive():
    def noise(x, seed):
        luck = np.random.default_rng([seed, *np.frombuffer(x.tobytes(), np.uint32)]).normal()
        return {"score": 10 + luck, "first": x[0]}

    algo = {"name": "map_elites", "axes": ["first"], "ranges": [-1, 1], "bins": 8, "replay": 0}
    archive = evo.maximize(noise, genes=2, algo=algo, generations=10).summary["archive"]
    assert archive["optimistic"]["qd_score"] > 8 * 11.5
    assert archive["corrected"]["qd_score"] == pytest.approx(8 * 10, abs=1)


@pytest.mark.parametrize("key", ["test.episodes", "test.elite_episodes"])
def test_a_resume_without_a_test_drops_the_corrected_archive(key):
    assert evo.train(**SMALL, **KINDS["grid"], generations=2, out="run").summary["archive"][
        "corrected"
    ]
    run = evo.train(resume="run", generations=3, **{key: 0})
    assert run.summary["archive"]["corrected"] is None
    assert saved_archive(RunFolder(run.path)).corrected is None
    assert "fitness_test" not in pd.read_csv("run/archive.csv")


def test_a_fitness_that_fails_under_the_tests_rules_loses_nothing_else(caplog):
    keys = {"fitness": "log(steps - 1)", "test.game.hunger": 1, "generations": 2}
    with caplog.at_level(logging.WARNING):
        run = evo.train(**SMALL, **KINDS["grid"], **keys)
    assert run.summary["test"]
    assert run.summary["archive"]["corrected"] is None
    assert "no corrected archive" in caplog.text


@pytest.mark.parametrize("name", ["map_elites", "cma_mae"])
def test_a_function_without_noise_needs_no_replay_and_no_correction(name):
    algo = {"name": name, "axes": ["first", "abs(second)"], "ranges": [[-1, 1], [0, 1]], "bins": 4}
    run = evo.maximize(bowl, genes=3, algo=algo, pop=36, generations=60)
    assert run.config["algo"]["replay"] == 0
    assert run.history.qd_score.is_monotonic_increasing
    assert run.history.coverage.iloc[-1] == run.summary["archive"]["optimistic"]["coverage"] == 1
    assert run.summary["archive"]["corrected"] is None
    row = pd.read_csv(run.path / "archive.csv").iloc[5]
    assert bowl(evo.load(run, member=5).genome)["score"] == pytest.approx(row.fitness)


def test_a_games_ranges_follow_its_settings_in_all_variants():
    def ranges(**keys):
        algo = {"name": "map_elites", "axes": ["Fruits", "steps"]}
        state = plan_run({"algo": algo, **keys}).config.new_algorithm().state
        return state["ranges"][0].tolist(), state["grows"].tolist()

    assert ranges(game={"size": 6}) == ([0, 33], [False, True])
    assert ranges(train={"game": {"size": [6, 10]}}) == ([0, 97], [False, True])


@pytest.mark.parametrize("name", ["snake", "2048", "pacman", "maze", "poles", "othello"])
def test_the_stats_of_a_game_lie_within_their_ranges(name):
    result = evo.evaluate(game=name, agent="random", episodes=10)
    ranges = result.policy.player.game.stat_ranges()
    assert ranges
    for stat in ranges.keys() & result.stats.keys():
        assert (
            ranges[stat][0]
            <= result.stats[stat].min()
            <= result.stats[stat].max()
            <= ranges[stat][1]
        )


@pytest.mark.parametrize(
    "ranges",
    [{"fruit": (0, 1)}, {"won": (1, 0)}, {"won": (0, np.inf)}, {"won": 1}, [0, 1]],
    ids=str,
)
def test_bad_ranges_of_a_game_are_refused(ranges):
    class Ranged(Snake):
        def stat_ranges(self):
            return ranges

    with pytest.raises(games.ConformanceError, match="stat_ranges"):
        games.check_game(Ranged())


@pytest.mark.parametrize(
    ("axes", "words"),
    [("[step]", "Did you mean steps"), ("[3]", "constant"), ("[a.py:f]", "stats and formulas")],
)
def test_bad_axes_are_refused(axes, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(algo={"name": "cma_mae", "axes": axes})


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({"axes": ["won"]}, 1),
        ({"axes": SIX[:3], "bins": 3}, 2),
        ({"axes": SIX, "bins": 2}, 3),
        ({"axes": SIX[:2], "cells": 9}, 1),
        ({"axes": [*SIX, "length"], "cells": 30}, 3),
    ],
    ids=str,
)
def test_any_archive_is_drawn_beside_its_corrected_one(settings, rows):
    run = evo.train(**SMALL, generations=3, algo={"name": "map_elites", **settings}, out="run")
    saved = saved_archive(RunFolder(run.path))
    titles = [axes.get_title() for axes in draw_archive({"": saved}).axes if axes.get_title()]
    assert [title.partition(":")[0] for title in titles] == ["optimistic", "corrected"] * rows
    fitness = saved.optimistic.elites().fitness
    assert np.nanmax(projected(saved.optimistic, [0]).of(fitness)) == fitness.max()
    assert plot.main(["run", "metric=archive", "report=false"]) == 0
    assert Path("run/archive_plot.png").stat().st_size


def test_a_sweep_compares_qd_scores_from_one_offset_and_never_a_count_with_a_share():
    keys = {**SMALL, "generations": 2, "fitness": "steps", "algo": "map_elites"}
    runs = evo.sweep({"algo.qd_offset": [0, -50]}, **keys, out="sweep")
    assert runs[0].history.qd_score[0] < runs[1].history.qd_score[0]
    (panel, *_) = draw_comparison(find_results([Path("sweep")]), ["qd_score"], "generation").axes
    starts = [line.get_ydata()[0] for line in panel.lines if len(line.get_ydata()) == 2]
    assert starts == pytest.approx([runs[1].history.qd_score[0]] * 2)

    corrected = runs[1].summary["archive"]["corrected"]["qd_score"]
    rows = compare(find_results([Path("sweep")]), metric="qd_score").rows
    assert [row.estimate.value for row in rows] == pytest.approx([corrected] * 2)
    assert plot.main(["sweep", "x=algo.qd_offset", "metric=qd_score", "report=false"]) == 0
    counts = draw_comparison(find_results([Path("sweep")]), ["coverage"], "generation")
    assert counts.axes[0].get_ylabel() == "elites"

    evo.train(**keys | KINDS["grid"], out="fixed")
    with pytest.raises(evo.InputError, match="metric=elites"):
        draw_comparison(find_results([Path("sweep"), Path("fixed")]), ["coverage"], "generation")


def test_the_command_prints_both_archives(capsys):
    words = [*SMALL_WORDS, "algo=cma_mae", "algo.axes=[turn_bias,won]", "generations=2"]
    words.append("backend=local")
    assert run_command.main(words) == 0
    printed = capsys.readouterr().out
    assert "The optimistic archive has" in printed
    assert "The corrected archive, on 21 test episodes for each elite, has" in printed
