"""`algo.doublings`: runs whose population grows."""

import numpy as np
import pytest

import evo
from evo import export, plot
from evo.config import memory
from evo.training.plan import plan_run
from tests.support.runs import SMALL, outcome, python

GROWING = {"algo": "cma", "algo.restart": 1, "algo.doublings": 2, "pop": 5}


def plateau(x):
    return -np.floor(np.abs(x).sum(axis=-1) / 100)


def test_the_history_and_the_limit_count_the_calls_of_each_generation():
    sizes = []
    run = evo.maximize(
        lambda x: sizes.append(len(x)) or plateau(x), 3, batched=True, evaluations=80, **GROWING
    )
    assert sizes[1:] == [5, 5, 10, 10, 20, 20, 20]  # The first call is the trial.
    assert run.history["evaluations"].tolist() == np.cumsum(sizes[1:]).tolist()
    assert run.summary["totals"]["evaluations"] == 90 and run.config["pop"] == 5


@pytest.mark.parametrize("stop", [1, 2, 3, 4])
def test_it_resumes_before_at_and_after_a_doubling(stop):
    whole = evo.maximize(plateau, 3, generations=7, **GROWING)
    evo.maximize(plateau, 3, generations=stop, out="run", **GROWING)
    assert outcome(evo.maximize(plateau, resume="run", generations=7)) == outcome(whole)
    with pytest.raises(evo.InputError, match=r"algo\.doublings was 2 and is now 3"):
        evo.maximize(plateau, resume="run", generations=9, algo={"doublings": 3})


def test_a_game_plays_the_larger_generations():
    keys = SMALL | GROWING | {"generations": 12}
    generations = list(evo.iterate(**keys, out="whole", workers=1))
    sizes = [len(one.genomes) for one in generations]
    assert set(sizes) == {5, 10, 20} and sizes == [len(one.fitness) for one in generations]
    assert generations[-1].run.history["evaluations"].iloc[-1] == sum(sizes) * SMALL["episodes"]
    evo.train(**keys | {"generations": sizes.index(10)}, out="parts")
    assert outcome(evo.train(resume="parts", generations=12)) == outcome("whole")
    assert export.main(["whole", "top=20", "out=top.npz"]) == plot.main(["whole"]) == 0


def test_the_check_of_memory_allows_for_the_largest_generation(monkeypatch):
    monkeypatch.setattr(memory, "total_memory", lambda: 10**9)
    keys = GROWING | {"pop": 100, "algo.covariance": "full"}
    assert plan_run(keys | {"algo.doublings": 8}).config.run.pop == 100
    with pytest.raises(evo.InputError, match=r"doubled to 51,200.*Lower algo\.doublings, pop to 7"):
        plan_run(keys | {"algo.doublings": 9})


@pytest.mark.slow
def test_ray_gives_the_same_bytes():
    words = [f"{key}={value}" for key, value in (SMALL | GROWING | {"generations": 12}).items()]
    for backend in ("local", "ray"):
        python("-m", "evo.run", *words, f"backend={backend}", f"out={backend}")
    assert outcome("local") == outcome("ray")
