"""The check of memory must allow for what each algorithm really takes."""

import tracemalloc

import pytest

import evo
from evo.algorithms import ALGORITHMS
from evo.algorithms.distribution import DistributionAlgorithm
from evo.config import memory
from evo.training.listeners.recorder import Recorder
from evo.training.plan import plan_run

BRIEF = {"game.size": 5, "game.hunger": 3, "episodes": 1, "val.episodes": 1, "test.episodes": 0}
GREEDIEST = {
    "ga": {"algo.survivors": 0.95},
    "nsga2": {"algo.replay": False},
    "novelty": {"algo.survivors": 0.95},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - {"tally"}))
def test_a_machine_with_less_than_a_runs_peak_is_refused(name, monkeypatch):
    keys = BRIEF | {"algo": name, "generations": 6, "backend": "local", "workers": 1}
    keys |= GREEDIEST.get(name, {})
    keys |= {"algo.max_links": 8000} if "neat" in name else {"net.hidden": [180, 180]}
    keys |= {"objectives": "[fruits,-steps]"} if "nsga2" in name else {}
    evo.train(**keys | {"pop": 4, "generations": 1})  # It compiles.
    update = Recorder.update

    def hold_an_older_checkpoint(recorder, now):
        """A long run holds the one that it saved some seconds ago."""
        update(recorder, now)
        if now.generations == 3:
            recorder.end_training()

    monkeypatch.setattr(Recorder, "update", hold_an_older_checkpoint)
    tracemalloc.start()
    evo.train(**keys, pop=200, out="run")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    monkeypatch.setattr(memory, "total_memory", lambda: peak)
    # A distribution holds no genomes, so the rest of the program would count.
    if not issubclass(ALGORITHMS[name], DistributionAlgorithm):
        with pytest.raises(evo.InputError, match="GB of memory"):
            plan_run(keys | {"pop": 200})
    spare = 3.5 if name == "map_elites_neat" else 2.5  # It has no survivors beside its generation.
    monkeypatch.setattr(memory, "total_memory", lambda: spare * peak)
    assert plan_run(keys | {"pop": 200}).config.run.pop == 200


def test_an_archive_counts_whatever_the_population(monkeypatch):
    keys = {"algo": "map_elites", "algo.axes": "[fruits,steps]", "pop": 10, "minutes": 1}
    monkeypatch.setattr(memory, "total_memory", lambda: 20 * 10**6)
    assert plan_run(keys | {"algo.bins": 10}).config.run.pop == 10
    with pytest.raises(evo.InputError, match=r"Lower algo\.bins or algo\.cells"):
        plan_run(keys | {"algo.bins": 100})
    short = {"algo.bins": 100, "generations": 5}  # It cannot fill those cells.
    assert plan_run(keys | short).config.run.pop == 10
