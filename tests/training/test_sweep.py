import json
import shutil
import signal
import threading
from pathlib import Path

import pytest

import evo
from evo import eval as evaluate
from evo.backends import launch
from evo.config.arguments import parse
from evo.config.grid import job_name
from evo.run import main
from evo.sweeps.runs import plan_sweep
from tests.support.runs import SMALL, SMALL_WORDS, outcome, start, wait_until

WORDS = ["-m", *SMALL_WORDS, "generations=2", "backend=local", "out=study"]


def outcomes(folder):
    return {path.name: outcome(path) for path in Path(folder).glob("*=*")}


def test_the_sweep_grammar():
    words = [
        "fitness=max(fruits,1),squared",
        "seed=range(1,6,2),9",
        "net.hidden=[4,4],[8]",
        "out=a,b",
    ]
    assert parse([*words, "game=2048", "pop=choice(2,3)"]).sweep() == {
        "fitness": ["max(fruits,1)", "squared"],
        "seed": ["1", "3", "5", "9"],
        "net.hidden": ["[4,4]", "[8]"],
        "out": ["a,b"],
        "game": ["2048"],
        "pop": ["2", "3"],
    }


def test_folder_names_are_safe_and_distinct():
    names = {job_name({"fitness": text}) for text in ("a/b", "a*b", "../..", "é" * 300, "é" * 301)}
    assert len(names) == 5
    assert all("/" not in name and len(name.encode()) < 120 for name in names)


def test_a_job_equals_the_same_run_alone(small_run):
    runs = evo.sweep({"seed": range(2)}, **SMALL, generations=8)
    assert outcome(runs[0]) == outcome(small_run.path) != outcome(runs[1])


def test_with_more_jobs_than_cores_each_is_bred_on_a_worker_and_has_the_same_files():
    threads = set()

    def noting(stats):
        if len(stats.score) == SMALL["pop"]:
            threads.add(threading.current_thread().name)
        return stats.score

    runs = evo.sweep({"seed": range(3)}, **SMALL, generations=8, fitness=noting, workers=2)
    assert threads == {"evo-worker"}
    alone = evo.train(**SMALL, generations=8, fitness=noting, seed=2)
    assert outcome(runs[2]) == outcome(alone)
    names = [sorted(path.name for path in run.path.rglob("*")) for run in (runs[2], alone)]
    assert names[0] == names[1]


def test_with_more_jobs_than_cores_a_users_algorithm_keeps_its_attributes():
    class Cooling(evo.GeneticAlgorithm):
        heat = 1.0

        def propose(self, rng):
            return super().propose(rng) * self.heat

        def update(self, genomes, fitness, stats, rng):
            super().update(genomes, fitness, stats, rng)
            self.heat *= 0.9

    keys = {**SMALL, "algo": Cooling, "generations": 3}
    _, second = evo.sweep({"seed": [1, 2]}, **keys, workers=1)
    assert outcome(second) == outcome(evo.train(**keys, seed=2))


@pytest.mark.draws
def test_curves_that_a_worker_draws_are_those_of_the_folder():
    run, _ = evo.sweep({"seed": [1, 2]}, **SMALL, islands=2, generations=2, workers=1)
    run.plot("again.png")
    assert Path("again.png").read_bytes() == (run.path / "curves.png").read_bytes()


def test_jobs_run_side_by_side_unless_they_are_timed():
    barrier = threading.Barrier(2, timeout=60)

    def meet(stats):
        if threading.current_thread().name.startswith("evo-job"):
            barrier.wait()
        return stats.score

    runs = evo.sweep({"seed": [1, 2]}, **SMALL, generations=1, fitness=meet, workers=2)
    assert [run.summary["workers"] for run in runs] == [1, 1]
    runs = evo.sweep({"seed": [1, 2]}, **SMALL, minutes=1e-6, workers=2)
    assert [run.summary["workers"] for run in runs] == [2, 2]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("fitness=squared,sqared", "Job fitness=sqared"),
        ("pop=10,1", "Job pop=1"),
        ("seed=1,1", "twice"),
        ("seed=1,", "empty value"),
        ("seed=range(3,1)", "no values"),
        ("seed=range(a)", "not valid"),
        ("seed=range(0,1000000000)", "more than 10,000"),
        ("resume=study", "takes no resume"),
    ],
)
def test_every_job_is_checked_before_the_first_starts(word, message, capsys):
    assert main([*WORDS, word]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_a_failed_job_does_not_stop_the_others(capsys):
    assert main([*WORDS, "fitness=1/won,squared", "seed=1,2"]) == 1
    assert "2 of 4 jobs failed" in capsys.readouterr().err
    assert len(list(Path("study").glob("*/summary.json"))) == 2
    with pytest.raises(ExceptionGroup, match="failed: fitness=1_won"):
        evo.sweep({"fitness": ["1/won", "score"]}, **SMALL, generations=1)


def test_the_same_command_skips_what_is_finished(capsys, monkeypatch):
    words = [word for word in WORDS if word != "out=study"]
    assert main([*words, "seed=1,2"]) == 0
    monkeypatch.delattr(launch.Local, "start")
    assert main([*words, "seed=1,2"]) == 0
    assert "2 are finished" in capsys.readouterr().out


def test_a_wider_sweep_takes_up_the_runs_of_a_narrower_one(capsys):
    assert main([*WORDS, "seed=1,2"]) == 0
    assert main([*WORDS, "seed=1,2", "fitness=squared,score"]) == 0
    assert "4 jobs in study; 2 are finished" in capsys.readouterr().out
    assert len(outcomes("study")) == 4


def test_an_edited_plugin_is_never_mixed_in(capsys):
    Path("f.py").write_text("def f(stats): return stats.score")
    assert main([*WORDS, "fitness=f.py:f", "seed=1,2"]) == 0
    Path("f.py").write_text("def f(stats): return stats.steps")
    assert main([*WORDS, "fitness=f.py:f", "seed=1,2,3"]) == 2
    assert "fitness=f.py:f has been edited" in capsys.readouterr().err
    assert main([*WORDS, "fitness=f.py:f", "seed=3,4"]) == 2
    assert main([*WORDS, "fitness=f.py:f", "seed=3,4", "out=other"]) == 0
    groups = evo.load_history(["study", "other"]).groupby("group").seed.nunique()
    assert groups.tolist() == [2, 2]
    assert groups.index.str.startswith("f.py:f (version ").all()


def test_a_narrower_sweep_leaves_the_other_groups_alone(capsys):
    assert main([*WORDS, "seed=1,2", "generations=2,3"]) == 0
    before = outcomes("study")
    assert main([*WORDS, "seed=1,2", "generations=3"]) == 0
    assert "2 jobs in study; 2 are finished" in capsys.readouterr().out
    assert outcomes("study") == before


def test_closures_of_one_name_can_be_swept():
    weighted = [lambda stats, weight=weight: weight * stats.steps for weight in (1, 2)]
    one, two = evo.sweep({"fitness": weighted}, **SMALL, generations=1)
    assert two.history.fitness_best[0] == pytest.approx(2 * one.history.fitness_best[0])


def test_a_config_files_out_is_the_sweeps_folder():
    Path("mine.yaml").write_text("out: there")
    assert plan_sweep({"seed": [1, 2]}, Path("mine.yaml"))[0] == Path("there")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "backend"),
    [(signal.SIGKILL, "ray"), (signal.SIGINT, "local")],
)
def test_a_sweep_stopped_half_way_ends_as_an_unbroken_one(stop, backend):
    words = [*WORDS, "generations=60", "seed=range(1,7)", "workers=2"]
    process = start("-m", "evo.run", *words, f"backend={backend}")
    try:
        wait_until(lambda: list(Path("study").glob("*=3/best.npz")), process)
        process.send_signal(stop)
        process.communicate(timeout=120)
    finally:
        process.kill()
    finished = [json.loads(path.read_text()) for path in Path("study").glob("*/summary.json")]
    assert 0 < len(finished) < 6
    assert {summary["backend"] for summary in finished} == {backend}
    assert main(words) == main([*words, "out=unbroken"]) == 0
    assert outcomes("study") == outcomes("unbroken")


@pytest.mark.parametrize(("name", "jobs"), [("snake_fitness", 30), ("snake_hunger", 40)])
def test_a_study_brings_its_own_sweep(name, jobs):
    assert len(plan_sweep({"experiment": [name]})[1]) == jobs
    assert len(plan_sweep({"experiment": [name], "seed": [1]})[1]) == jobs // 10


def test_a_sweep_of_evaluations_takes_runs_in_the_order_that_names_its_folder(small_run, capsys):
    runs = [str(shutil.copytree(small_run.path, f"study/seed={seed}")) for seed in (10, 2)]
    assert evaluate.main(["-m", "--cfg", *runs]) == 0
    named_one_by_one = capsys.readouterr().out
    assert evaluate.main(["-m", "--cfg", "study"]) == 0
    assert capsys.readouterr().out == named_one_by_one


def test_evaluations_sweep_the_same_way(small_run, capsys):
    words = ["-m", "agent=random", "game.size=5,9", "episodes=30", "out=base"]
    assert evaluate.main(words) == evaluate.main(words) == 0
    assert "2 are finished" in capsys.readouterr().out
    saved = json.loads(Path("base/agent=random,game.size=9/summary.json").read_text())["test"]
    assert saved["score"] == evo.evaluate(agent="random", game={"size": 9}, episodes=30).score
    assert evaluate.main([*words, "episodes=31"]) == 2
    assert "episodes=30, not 31" in capsys.readouterr().err

    shutil.copytree(small_run.path, "run")
    assert evaluate.main(["-m", "run", "game.size=5,9", "episodes=5", "out=sizes"]) == 0
    assert len(list(Path("sizes").glob("genome=run,*/episodes.csv"))) == 2
