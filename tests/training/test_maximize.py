import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.spatial

import evo
from evo import export, plot
from evo import run as run_command
from tests.support.runs import outcome, python
from tests.support.searches import SEARCHES

FUNCTIONS = """
import numpy as np

def sphere(x):
    return -((x - 1) ** 2).sum()

def noisy(x, seed):
    return sphere(x) + np.random.default_rng(seed).normal()
"""


def sphere(x):
    return -((x - 1) ** 2).sum(axis=-1)


def noisy(x, seed):
    return sphere(x) + np.random.default_rng(seed).normal()


def with_stats(x):
    return {"near": sphere(x), "far": sphere(x + 2), "first": x[..., 0]}


def test_it_finds_the_optimum_and_calls_nothing_but_training_and_one_trial():
    calls = []

    def counted(x):
        calls.append((x.dtype, x.shape, sphere(x)))
        return sphere(x)

    run = evo.maximize(counted, genes=5, stop="score_best > -1e-9")
    np.testing.assert_allclose(run.best.genome, 1, atol=1e-4)
    assert run.config["pop"] == 8 and run.config["algo"]["covariance"] == "full"
    assert len(calls) == 1 + 8 * len(run.history)
    assert {call[:2] for call in calls} == {(np.dtype(float), (5,))}
    assert run.summary["test"] is None and run.summary["totals"]["val_steps"] == 0
    best = sphere(run.best.genome.astype(float))
    assert run.summary["champion"]["val_score"] == best == max(call[2] for call in calls[1:])
    assert "Best score" in run._repr_html_() and not (run.path / "champions").exists()


@pytest.mark.parametrize("algo", [*SEARCHES, "novelty"])
def test_a_batched_function_gets_whole_generations_and_gives_the_same_run(algo):
    shapes = set()

    def batched(x):
        shapes.add(x.shape)
        return with_stats(x)

    settings = {"map_elites": {"axes": ["first"]}, "novelty": {"behaviour": ["first", "far"]}}
    keys = {"algo": {"name": algo, **settings.get(algo, {})}, "pop": 20, "generations": 12}
    one, other = evo.maximize(with_stats, 4, **keys), evo.maximize(batched, 4, batched=True, **keys)
    assert outcome(one) == outcome(other) and shapes == {(20, 4)}
    assert one.summary["champion"]["val_score"] == one.history["score_best"].max()
    assert one.history["score_best"].max() > one.history["score_mean"][0]


@pytest.mark.parametrize("algo", ["cma", "ga", "es", "pgpe", "crfmnes", "cem"])
def test_no_call_leaves_the_bounds(algo):
    def inside(x):
        assert (x >= 2).all() and (x <= 3).all()
        return sphere(x)

    run = evo.maximize(inside, 3, bounds=[2, 3], algo=algo, pop=20, evaluations=3000)
    np.testing.assert_allclose(run.best.genome, 2, atol=0.05)


def test_a_sweep_takes_a_function_and_finds_its_runs_again():
    over = {"algo": ["cma", "random"], "seed": [1]}
    runs = evo.sweep(over, function=sphere, genes=3, evaluations=700)
    assert runs[0].summary["champion"]["val_score"] > runs[1].summary["champion"]["val_score"]
    before = [run.summary for run in runs]
    assert [
        run.summary for run in evo.sweep(over, function=sphere, genes=3, evaluations=700)
    ] == before


@pytest.mark.parametrize(
    "keys", [{"bounds": [2, 3], "init": [0, 0]}, {"bounds": [2, 2, 3, 9], "genes": 2}]
)
def test_the_trial_call_is_within_the_bounds_too(keys, monkeypatch):
    monkeypatch.setattr("evo.config.function._known_names", {})
    calls = []
    evo.maximize(lambda x: calls.append(x) or 0, generations=1, **keys)
    assert np.min(calls) >= 2


def test_without_noise_each_cell_keeps_the_best_genome_that_it_has_seen():
    best = {}

    def placed(x):
        cell = min(int(4 * x[0]), 3)
        best[cell] = max(best.get(cell, -np.inf), sphere(x))
        return {"score": sphere(x), "first": x[0]}

    algo = {"name": "map_elites", "axes": ["first"], "bins": 4, "ranges": [0, 1]}
    run = evo.maximize(placed, 3, bounds=[0, 1], algo=algo, pop=30, generations=9)
    elites = pd.read_csv(run.path / "archive.csv")
    assert sorted(elites["fitness"]) == pytest.approx(sorted(best.values()))


def test_a_sweep_does_not_take_the_run_of_a_function_with_other_hidden_data():
    def distance_to(point):
        tree = scipy.spatial.cKDTree([point])
        return lambda x: -tree.query(x)[0]

    evo.sweep({"seed": [1]}, function=distance_to([1, 1]), genes=2, generations=3, out="study")
    with pytest.raises(evo.InputError, match=r"another function|edited"):
        evo.sweep({"seed": [1]}, function=distance_to([5, 5]), genes=2, generations=3, out="study")


def test_a_method_that_counts_its_calls_resumes_and_a_fixed_seed_is_no_noise():
    class Counter:
        calls = 0

        def value(self, x):
            self.calls += 1
            return sphere(x)

    counter = Counter()
    evo.maximize(counter.value, 2, generations=2, out="run")
    assert len(evo.maximize(counter.value, resume="run", generations=4).history) == 4
    assert evo.maximize(functools.partial(noisy, seed=3), 2, generations=2).summary["test"] is None


def test_a_batched_function_that_raises_blames_no_genome():
    with pytest.raises(evo.PlayError, match="ZeroDivisionError") as caught:
        evo.maximize(lambda x: x[:, 0] + 1 / int(x.max() < 2), 2, batched=True)
    assert caught.value.genome is caught.value.seed is None


def test_stats_are_objectives():
    front = evo.maximize(with_stats, 3, objectives=["near", "far"], pop=30, generations=25).front
    assert len(front) > 5 and front["near"].is_monotonic_decreasing
    assert front["far"].is_monotonic_increasing


def test_a_noisy_function_is_validated_and_tested_on_other_seeds():
    seeds = []
    run = evo.maximize(lambda x, seed: seeds.append(seed) or noisy(x, seed), 3, generations=30)
    test = run.summary["test"]
    assert test["low"] < sphere(run.best.genome) < test["high"] and test["episodes"] == 100
    assert len({seed for seed in seeds if seed >= 3 * 2**30}) == 100
    assert len({seed for seed in seeds if 2**31 <= seed < 3 * 2**30}) == 20


@pytest.mark.parametrize(
    ("function", "keys"),
    [(sphere, {}), (noisy, {}), (sphere, {"algo": "ga", "pop": 12, "islands": 2, "init": [3] * 4})],
)
def test_a_resume_gives_the_bytes_of_an_unbroken_run(function, keys):
    evo.maximize(function, 4, generations=7, out="broken", **keys)
    with pytest.raises(evo.InputError, match="pass it again, as function="):
        evo.train(resume="broken", generations=15)
    broken = evo.maximize(function, resume="broken", generations=15)
    whole = evo.maximize(function, 4, generations=15, **keys)
    assert outcome(broken)[1] == outcome(whole)[1]
    assert outcome(broken)[0]["best.npz"] == outcome(whole)[0]["best.npz"]
    with pytest.raises(evo.InputError, match="function"):
        evo.maximize(with_stats, resume="broken", generations=20)


def test_a_search_starts_from_init_and_never_ends_below_it(caplog):
    run = evo.maximize(sphere, 3, init=np.ones(3), generations=45, algo={"sigma": 5})
    assert "stalled" not in caplog.text
    assert run.best.genome.tolist() == [1, 1, 1]
    assert evo.maximize(sphere, 3, init=run, generations=1).best.genome.tolist() == [1, 1, 1]
    with pytest.raises(evo.InputError, match="function of 2 genes, not for a function of 3"):
        evo.maximize(sphere, 3, init=[1, 2])


@pytest.mark.parametrize(
    ("function", "keys", "words"),
    [
        (sphere, {"genes": None}, "genes"),
        (sphere, {"genes": 0}, "genes=0 is not valid"),
        (sphere, {"game": "snake"}, "plays no game"),
        (sphere, {"net": {"hidden": [3]}}, "takes no net"),
        (sphere, {"episodes": 5}, "takes no `seed`"),
        (sphere, {"test": {"episodes": 5}}, "takes no `seed`"),
        (sphere, {"algo": "neat"}, "evolves nets, and a function has none"),
        (sphere, {"device": "gpu"}, "only kernels"),
        (lambda x: x, {}, r"must return one number.*shape \(3,\)"),
        (lambda x: None, {}, "its score was None"),
        (lambda x: x.sum(), {"batched": True}, "a number for each of its 7 genomes"),
        (lambda x: {"fitness": 1}, {}, "call what is to be maximised score"),
        (lambda x: x[7], {}, r"fails on an array of shape \(3,\): .*IndexError"),
        (3, {}, "function=3"),
        (lambda x: {"loss": 1}, {"fitness": "-loss"}, "return what is to be maximised as score"),
        (with_stats, {"algo": "map_elites"}, "needs algo.axes"),
        (sphere, {"bounds": [0, 1], "algo": {"bounds": [0, 2]}}, "only one"),
    ],
)
def test_mistakes_are_refused_before_a_folder_is_made(function, keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.maximize(function, **{"genes": 3} | keys)
    assert not Path("runs").exists()


def test_a_failure_later_keeps_the_run_and_names_the_genome():
    with pytest.raises(evo.PlayError, match="score=nan"):
        evo.maximize(lambda x: x[0] if x[0] < 3 else np.nan, 2, out="run")
    assert evo.load("run/failed.npz").genome[0] >= 3 > evo.load("run").genome[0] > 0


def test_a_config_file_may_list_the_start():
    Path("mine.py").write_text(FUNCTIONS)
    Path("mine.yaml").write_text("genes: 2\ninit: [1, 1.0]\ngenerations: 1\nbackend: local\n")
    assert run_command.main(["mine.yaml", "function=mine.py:sphere", "out=run"]) == 0
    assert (
        evo.load("run").genome.tolist() == [1, 1] and evo.Run("run").config["init"] == "[1.0, 1.0]"
    )


def test_the_commands_sweep_plot_repeat_and_export_it(capsys):
    Path("mine.py").write_text(FUNCTIONS)
    words = ["function=mine.py:sphere", "generations=20", "backend=local"]
    assert run_command.main(["-m", *words, "genes=2,4", "seed=1,2", "out=study"]) == 0
    assert plot.main(["study"]) == 0
    first = next(Path("study").glob("genes=2*"))
    assert run_command.main([str(first / "config.yaml"), "out=again"]) != 0
    assert "add function=mine.py:sphere" in capsys.readouterr().err
    assert run_command.main([str(first / "config.yaml"), words[0], "out=again"]) == 0
    assert outcome("again") == outcome(first)
    assert "resume=again function=mine.py:sphere" in capsys.readouterr().out
    assert export.main(["again", "out=best.json"]) == 0
    assert json.loads(Path("best.json").read_text())["genome"] == evo.load("again").genome.tolist()
    with pytest.raises(evo.InputError, match="plays no game"):
        evo.evaluate("again")
    for suffix in ("gif", "html", "py", "png", "safetensors"):
        assert export.main(["again", f"out=best.{suffix}"]) != 0
        assert "plays no game" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sphere", "noisy"])
def test_ray_gives_the_same_bytes(name):
    Path("mine.py").write_text(FUNCTIONS)
    for backend in ("local", "ray"):
        words = f"function=mine.py:{name} genes=6 generations=30 backend={backend} out={backend}"
        python("-m", "evo.run", *words.split())
    assert outcome("local") == outcome("ray")
