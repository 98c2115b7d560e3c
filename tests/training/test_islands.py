import shutil
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
from evo.analysis.picks import fittest
from evo.backends.dispatcher import backend_on
from evo.plugins.allowed import AllowedCode
from evo.store.checkpoint import load_checkpoint
from evo.training.islands import epochs
from evo.training.listeners.base import Listener
from evo.training.plan import plan_run
from evo.training.train import train
from tests.support.runs import SMALL, outcome, start, wait_until
from tests.support.workers import FakePool, FakeWorker

ISLANDS = {**SMALL, "islands": 3, "migrate.every": 3, "migrate.count": 2}


@pytest.fixture(scope="module")
def island_run(tmp_path_factory):
    return evo.train(**ISLANDS, generations=8, out=tmp_path_factory.mktemp("islands") / "run")


def populations_of(run):
    return load_checkpoint(Path(run, "checkpoint.npz")).populations


@pytest.mark.parametrize("workers", [1, 5, 7])
def test_the_number_of_workers_changes_nothing(island_run, workers):
    assert outcome(evo.train(**ISLANDS, generations=8, workers=workers)) == outcome(island_run)


def test_where_epochs_end_changes_nothing(island_run, monkeypatch):
    monkeypatch.setattr(epochs, "EPOCH_SECONDS", 0)
    assert outcome(evo.train(**ISLANDS, generations=8)) == outcome(island_run)


def test_islands_that_take_turns_on_a_worker_report_sooner(monkeypatch):
    def slow(stats):
        time.sleep(0.02)
        return stats.score

    reported = []

    class Noting(Listener):
        def update(self, now):
            reported.append(now.generations)

    monkeypatch.setattr(epochs, "_ALL_ISLANDS_SECONDS", 0.1)  # Each generation takes 0.06.
    plan = plan_run(ISLANDS | {"generations": 3, "fitness": slow})
    train(plan, Path("run"), [Noting()], launcher=backend_on(FakePool([FakeWorker()])))
    assert reported == [1, 2, 3]


def test_lost_workers_change_nothing(island_run):
    workers = [FakeWorker(lives=1), FakeWorker(cores=2, lives=4), FakeWorker()]
    train(
        plan_run(ISLANDS | {"generations": 8}), Path("run"), launcher=backend_on(FakePool(workers))
    )
    assert workers[0].is_lost
    assert outcome("run") == outcome(island_run)


def test_without_migrants_the_first_island_is_the_run_without_islands(small_run):
    table = evo.train(**ISLANDS | {"migrate.count": 0}, generations=8).islands
    first, second, _ = (rows.reset_index() for _, rows in table.groupby("island"))
    columns = small_run.history.columns.drop(["steps", "seconds", "evaluations"])
    pd.testing.assert_frame_equal(first[columns], small_run.history[columns])
    assert not first.fitness_mean.equals(second.fitness_mean)


def test_the_best_of_each_island_go_to_the_next_in_the_ring():
    run = evo.train(**ISLANDS, generations=3)
    leaving = [population.state["survivors"][:2] for population in populations_of(run)]
    evo.train(resume=run, generations=4)
    for island, population in enumerate(populations_of(run)):
        assert len(population.genomes) == SMALL["pop"]
        here = {genome.tobytes() for genome in population.genomes}
        has = [all(genome.tobytes() in here for genome in best) for best in leaving]
        assert (has[island], has[island - 1], has[island - 2]) == (True, True, False)


def test_the_fittest_of_all_islands_have_no_migrant_twice():
    run = evo.train(**ISLANDS, generations=4)
    policies = fittest(run.path, 100, AllowedCode())
    assert len({policy.genome.tobytes() for policy in policies}) == 100
    fitness = [policy.meta["train"]["fitness"] for policy in policies]
    assert fitness == sorted(fitness, reverse=True)
    assert fitness[0] == pytest.approx(run.history.fitness_best.iloc[-1])


def test_the_history_covers_all_islands(island_run):
    history, by_generation = island_run.history, island_run.islands.groupby("generation")
    assert by_generation.size().tolist() == [3] * 8
    np.testing.assert_allclose(history.fitness_best, by_generation.fitness_best.max())
    np.testing.assert_allclose(history.score_mean, by_generation.score_mean.mean())
    np.testing.assert_allclose(history.fitness_val, by_generation.fitness_val.max())
    steps = by_generation.steps_mean.sum().cumsum() * SMALL["pop"] * SMALL["episodes"]
    np.testing.assert_allclose(history.steps, steps)
    everyone = np.vstack([population.genomes for population in populations_of(island_run)])
    spread = np.sqrt(everyone.var(axis=0, dtype=float).mean())
    assert history.diversity.iloc[-1] == pytest.approx(spread)


@pytest.mark.parametrize("algo", ["ga", "random", "map_elites"])
def test_every_algorithm_with_a_population_resumes_before_at_and_after_a_migration(algo):
    evo.train(**ISLANDS, algo=algo, generations=2, out="run")
    for generations in (3, 4, 7):
        evo.train(resume="run", generations=generations)
    whole = evo.train(**ISLANDS, algo=algo, generations=7)
    assert outcome("run") == outcome(whole)
    apart = evo.train(**ISLANDS | {"migrate.count": 0}, algo=algo, generations=7)
    assert not apart.islands.equals(whole.islands)


def test_a_limit_of_steps_ends_the_run_at_the_first_generation_beyond_it(island_run, monkeypatch):
    monkeypatch.setattr(epochs._Epochs, "_length", lambda *_: 3)  # It overshoots.
    run = evo.train(**ISLANDS, steps=int(island_run.history.steps[3]) + 1)
    assert outcome(run) == outcome(evo.train(resume=run, generations=5, steps=None))
    assert run.history.steps.tolist() == island_run.history.steps[:5].tolist()


def test_a_timed_run_can_be_repeated_by_its_generations():
    run = evo.train(**ISLANDS, minutes=0.003)
    assert outcome(run) == outcome(evo.train(**ISLANDS, generations=len(run.history)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "backend"),
    [(signal.SIGINT, "local"), (signal.SIGKILL, "ray")],
)
def test_a_stopped_run_goes_on_to_the_same_bytes(stop, backend):
    words = [f"{key}={value}" for key, value in ISLANDS.items()]
    process = start("-m", "evo.run", *words, "generations=1e6", f"backend={backend}", "out=run")
    history = Path("run/history.csv")
    try:
        wait_until(lambda: history.exists() and history.read_text().count("\n") > 5, process)
        process.send_signal(stop)
        process.communicate(timeout=120)
    finally:
        process.kill()
    generations = history.read_text().count("\n") + 2
    resumed = evo.train(resume="run", generations=generations)
    assert outcome(resumed) == outcome(evo.train(**ISLANDS, generations=generations))


@pytest.mark.parametrize(
    ("place", "words"), [("0,1", "twice"), ("0,0.5", "whole numbers"), ("0,", "island")]
)
def test_a_table_with_a_row_out_of_place_is_refused(island_run, place, words):
    table = Path(shutil.copytree(island_run.path, "run"), "islands.csv")
    table.write_text(table.read_text().replace("\n0,0,", f"\n{place},"))
    with pytest.raises(evo.InputError, match=words):
        _ = evo.Run("run").islands


def test_a_resume_makes_a_lost_table_again(island_run):
    shutil.copytree(island_run.path, "run")
    Path("run/islands.csv").unlink()
    assert outcome(evo.train(resume="run")) == outcome(island_run)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        *(
            ({"algo": name}, f"algo={name}, which keeps no population.*ga, ")
            for name in ("cma", "pgpe", "crfmnes", "cem")
        ),
        ({"algo": "es"}, "algo=es, which keeps no population"),
        ({"migrate.count": 41}, "must be less than pop=41"),
        ({"migrate.every": 0}, "migrate.every=0"),
        ({"islands": 0}, "islands=0"),
        ({"islands": 1025}, "1,?024"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(**ISLANDS | keys)


def test_a_resume_cannot_change_the_islands(island_run, small_run):
    with pytest.raises(evo.InputError, match="islands was 1 and is now 2"):
        evo.train(resume=small_run, islands=2)
    with pytest.raises(evo.InputError, match=r"migrate\.every was 3 and is now 4"):
        evo.train(resume=island_run, migrate={"every": 4})


def test_a_users_algorithm_migrates_through_its_two_methods():
    class Climber(evo.Algorithm):
        def initial_state(self):
            return {"best": np.zeros(self.genes), "arrivals": np.array(0)}

        def propose(self, rng):
            return self.state["best"] + rng.normal(size=(self.pop, self.genes))

        def update(self, genomes, fitness, stats, rng):
            self.state["best"][:] = genomes[fitness.argmax()]

        def candidates(self):
            return self.state["best"][None]

        def diagnostics(self):
            return {"arrivals": self.state["arrivals"]}

    class Traveller(Climber):
        def emigrants(self, count):
            return {"best": self.state["best"]}

        def take_in(self, migrants):
            self.state["best"][:] = migrants["best"]
            self.state["arrivals"] += 1

    with pytest.raises(evo.InputError, match="`emigrants` and `take_in`"):
        evo.train(**ISLANDS, algo=Climber)
    run = evo.train(**ISLANDS, algo=Traveller, generations=7, workers=1)
    assert run.history.arrivals.tolist() == [0, 0, 0, 1, 1, 1, 2]
    assert outcome(run) == outcome(evo.train(**ISLANDS, algo=Traveller, generations=7, workers=3))


class Drifter(evo.Algorithm):
    """It keeps a Python number in its state, and writes to the array that a migrant came in."""

    def initial_state(self):
        return {"mean": np.zeros(self.genes, np.float32), "sigma": 0.3}

    def propose(self, rng):
        noise = rng.standard_normal((self.pop, self.genes), np.float32)
        return self.state["mean"] + self.state["sigma"] * noise

    def update(self, genomes, fitness, stats, rng):
        self.state["mean"] += genomes[fitness.argmax()]
        self.state["sigma"] = float(self.state["sigma"]) * 0.97

    def candidates(self):
        return self.state["mean"][None]

    def emigrants(self, count):
        return {"mean": self.state["mean"]}

    def take_in(self, migrants):
        self.state["mean"] = migrants["mean"]


def test_epochs_that_end_elsewhere_or_are_repeated_change_no_users_algorithm(monkeypatch):
    monkeypatch.setattr(epochs._Epochs, "_length", lambda *_: 1)
    short = evo.train(**ISLANDS, algo=Drifter, generations=5)
    monkeypatch.setattr(epochs._Epochs, "_length", lambda *_: 3)  # The second overshoots.
    long = evo.train(**ISLANDS, algo=Drifter, steps=int(short.history.steps[4]))
    assert long.islands.equals(short.islands)


def test_emigrants_that_are_not_returned_are_an_error():
    class Forgetful(Drifter):
        def emigrants(self, count):
            pass

    with pytest.raises(evo.InputError, match="dict of arrays from `emigrants`, but returned None"):
        evo.train(**ISLANDS, algo=Forgetful, generations=4)


@pytest.mark.parametrize(
    ("error", "reason"),
    [(FileNotFoundError("weights.csv"), "weights.csv"), (MemoryError(), "MemoryError")],
)
def test_the_driver_takes_over_a_fitness_function_that_fails_on_workers(caplog, error, reason):
    def needs_a_file(stats):
        if threading.current_thread().name == "evo-worker":
            raise error
        return stats.score

    run = evo.train(**ISLANDS, fitness=needs_a_file, generations=5)
    assert caplog.messages == [
        f"The driver breeds and scores this run, because a worker could not: {reason}"
    ]
    assert run.islands.equals(evo.train(**ISLANDS, fitness="score", generations=5).islands)


def test_islands_can_be_swept(island_run):
    keys = {key: value for key, value in ISLANDS.items() if key != "islands"}
    one, two, three = evo.sweep({"islands": [1, 2, 3]}, **keys, generations=8, workers=2)
    assert outcome(three) == outcome(island_run)
    assert not (one.path / "islands.csv").exists()
    assert two.islands.island.nunique() == 2
