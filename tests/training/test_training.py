import json
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.evaluation.evaluator import Evaluator
from evo.rollout.seeds import seed_ranges
from evo.run import main
from evo.store.checkpoint import load_checkpoint
from tests.support.runs import SMALL, outcome


def test_the_run_folder_is_whole(small_run):
    names = {path.name for path in small_run.path.glob("[a-z]*")}
    files = {
        "config.yaml",
        "history.csv",
        "best.npz",
        "checkpoint.npz",
        "summary.json",
        "curves.png",
    }
    assert names >= {*files, "champions"}
    history = small_run.history
    assert list(history)[:9] == [
        *("generation", "steps", "seconds", "evaluations", "fitness_best", "fitness_mean"),
        *("score_best", "score_mean", "score_val"),
    ]
    assert history.generation.tolist() == list(range(8))
    assert history.dropna(subset="score_val").generation.tolist() == [0, 5, 7]
    np.testing.assert_allclose(history.steps, (history.steps_mean * 41 * 3).cumsum())
    with np.load(small_run.path / "best.npz", allow_pickle=False) as best:
        assert (best["genome"].dtype, best["genome"].shape) == (np.float32, (623,))
        assert json.loads(str(best["meta"]))["test"]["score"] == small_run.summary["test"]["score"]


def test_evolution_learns_and_beats_random_search():
    keys = {"pop": 300, "generations": 40, "test.episodes": 200, "game.size": 10}
    ga, floor = (evo.train(algo=algo, **keys).summary["test"] for algo in ("ga", "random"))
    assert ga["low"] > max(floor["high"], 10)


def test_each_phase_plays_its_own_episodes(monkeypatch):
    play, calls = Evaluator.submit, []

    def record(evaluator, request, *more):
        if len(seeds := request.seeds):
            (split,) = {
                name for name, span in seed_ranges().items() for seed in seeds if int(seed) in span
            }
            calls.append((split, tuple(sorted(seeds))))
        return play(evaluator, request, *more)

    monkeypatch.setattr(Evaluator, "submit", record)
    for seed in (1, 2):
        evo.train(**SMALL, generations=3, workers=1, seed=seed)
    assert [split for split, _ in calls] == ["train", "val", "train", "train", "val", "test"] * 2
    different = [split for split, _ in set(calls)]
    assert [different.count(split) for split in seed_ranges()] == [6, 1, 1]


@pytest.mark.parametrize(
    ("select", "column", "sign"), [("fitness", "fitness_val", 1), ("-steps", "steps_val", -1)]
)
def test_the_champion_is_the_best_on_validation(select, column, sign):
    run = evo.train(**SMALL, generations=12, select=select, **{"val.every": 1})
    merit = sign * run.history[column]
    records = merit.index[merit > merit.cummax().shift(fill_value=-np.inf)].tolist()
    assert sorted(int(path.stem) for path in run.path.glob("champions/*")) == records
    assert run.best.notes["generation"] == records[-1]
    assert evo.evaluate(run, split="val", episodes=10).score == run.history.score_val[records[-1]]


@pytest.mark.parametrize("aggregate", ["mean", "median", "min"])
def test_episodes_are_aggregated(aggregate):
    def by_episode(stats):
        return np.broadcast_to(np.arange(1, stats.score.shape[1] + 1) ** 2, stats.score.shape)

    run = evo.train(**SMALL, generations=1, fitness=by_episode, aggregate=aggregate)
    assert run.history.fitness_best[0] == pytest.approx(getattr(np, aggregate)([1, 4, 9]))


def test_test_rules_apply_to_the_test_alone(small_run):
    run = evo.train(**SMALL, generations=8, **{"test.game.hunger": 1})
    assert run.best.genome.tobytes() == small_run.best.genome.tobytes()
    assert run.summary["test"]["stats"]["steps"] < 2
    assert evo.evaluate(run, episodes=20).score == run.summary["test"]["score"]


@pytest.mark.parametrize("limit", [{"minutes": 1e-3}, {"steps": 30_000}])
def test_the_saved_config_repeats_a_run_that_a_limit_stopped(limit):
    run = evo.train(**SMALL, **limit)
    assert run.config["generations"] == len(run.history)
    assert "steps" not in limit or (run.history.steps >= 30_000).sum() == 1
    assert main([str(run.path / "config.yaml"), "out=again"]) == 0
    assert outcome("again") == outcome(run.path)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_fitness_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(bad):
    calls = []

    def spoils(stats):
        calls.append(stats.score.shape)
        return stats.score + (bad if calls.count((41, 3)) == 4 else 0)

    with pytest.raises(evo.InputError, match=f"spoils gave {bad} for an episode with score="):
        evo.train(**SMALL, fitness=spoils, out="run")
    assert load_checkpoint(Path("run/checkpoint.npz")).generations == 3


def test_the_result_plots_itself(small_run):
    figure = small_run.plot("curves.svg")
    assert figure.axes[0].lines[1].get_ydata().tolist() == small_run.history.score_mean.tolist()
    assert "<svg" in Path("curves.svg").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("as_object", [True, False])
def test_init_brings_its_net_and_no_champion_is_worse_than_it(as_object):
    first = evo.train(**SMALL, generations=8, net={"hidden": [5]})
    keys = {"pop": 9, "episodes": 1, "generations": 1, "val.episodes": 10, "algo.sigma": 9}
    second = evo.train(init=first.best if as_object else first, **keys)
    assert (second.config["net"]["hidden"], second.config["game"]["size"]) == ([5], 8)
    assert second.best.notes["val"]["select"] >= first.best.notes["val"]["select"]
    assert len(evo.train(resume=second, generations=2).history) == len(second.history) == 2
    with pytest.raises(evo.InputError, match="does not fit"):
        evo.train(init=first, net={"hidden": [6]})


def test_repeating_a_config_warns_if_its_start_has_changed(small_run, caplog):
    small_run.best.save("start.npz")
    evo.train(**SMALL, generations=1, init="start.npz", out="run")
    evo.load(small_run.path / "champions/000000.npz").save("start.npz")
    assert main(["run/config.yaml", "--cfg"]) == 0
    assert "init=start.npz has changed" in caplog.text


def test_tensorboard_has_each_generation_once_after_a_resume():
    from tensorboardX.proto.event_pb2 import Event

    evo.train(**SMALL, generations=3, out="run")
    evo.train(resume="run", generations=4, log="tensorboard")
    history = evo.train(resume="run", generations=8).history
    (file,) = Path("run/tensorboard").glob("events.*")
    data, logged = file.read_bytes(), {"score_mean": [], "score_val": []}
    while data:  # Each record: its length, a checksum, the event, a checksum.
        size = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        for value in event.summary.value:
            logged.get(value.tag, []).append((event.step, value.simple_value))
    for name, points in logged.items():
        np.testing.assert_allclose(points, history[["generation", name]].dropna(), rtol=1e-6)
