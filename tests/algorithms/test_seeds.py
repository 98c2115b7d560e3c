"""ARS, and generations that travel as seeds."""

import tracemalloc

import numpy as np
import pytest

import evo
from evo import export
from evo.algorithms import distribution
from evo.training.plan import plan_run
from tests.support.runs import SMALL, outcome

SEEDED = [{"algo": "ars"}, {"algo": "es", "algo.noise": "table"}]


@pytest.mark.parametrize("top", [1, 3, 99])
def test_ars_takes_the_papers_step(top):
    ars = evo.ARS(genes=7, pop=13, start=np.ones(7), sigma=0.5, learning_rate=0.1, top=top)
    genomes = ars.ask().astype(float)
    assert genomes[:6] + genomes[6:12] == pytest.approx(2) and (genomes[12] == 1).all()
    fitness = 1000 + 50 * np.sin(genomes).sum(axis=1)
    plus, minus, directions = fitness[:6], fitness[6:12], (genomes[:6] - 1) / 0.5
    best = np.argsort(-np.maximum(plus, minus))[:top]
    deviation = np.std([plus[best], minus[best]])
    step = 0.1 / (len(best) * deviation) * (plus - minus)[best] @ directions[best]
    ars.tell(fitness)
    assert ars.candidates()[0] == pytest.approx(1 + step, abs=1e-6)


@pytest.mark.parametrize("keys", SEEDED, ids=str)
def test_seeds_give_what_whole_genomes_do_and_resume(keys, monkeypatch):
    whole = evo.train(**SMALL, **keys, generations=6)
    monkeypatch.setattr(distribution, "_MOST_GENES_SENT", 0)
    evo.train(**SMALL, **keys, generations=3, out="run")
    *_, last = evo.iterate(resume="run", generations=6)
    assert "genomes" not in np.load("run/checkpoint.npz")
    assert outcome("run")[0] == outcome(whole)[0]
    assert last.run.history.score_mean.tolist() == whole.history.score_mean.tolist()
    assert last.row["diversity"] == pytest.approx(whole.history.diversity.iloc[-1], rel=0.05)
    assert (last.genomes == np.load(whole.path / "checkpoint.npz")["genomes"]).all()
    assert export.main(["run", "top=1", "out=best.npz"]) == 0
    assert (evo.load("best_1.npz").genome == last.genomes[last.fitness.argmax()]).all()
    adopted = next(evo.iterate(**SMALL, init="run", init_population=True))
    assert (adopted.genomes == last.genomes).all()


@pytest.mark.parametrize("keys", SEEDED, ids=str)
def test_memory_does_not_grow_as_population_times_genes(keys):
    large = SMALL | keys | {"net.hidden": [200, 200], "episodes": 1, "generations": 2, "workers": 1}
    evo.train(**large | {"pop": 2})  # It compiles.
    tracemalloc.start()
    run = evo.train(**large | {"pop": 1000, "game.hunger": 3})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * run.best.genome.nbytes / 4


def test_a_net_that_is_too_large_for_whole_genomes_is_pointed_to_seeds():
    keys = {"net.hidden": [1000, 1000], "pop": 10**6}
    assert plan_run(keys | SEEDED[1]).config.player.genes > 10**6
    with pytest.raises(evo.InputError, match=r"algo\.noise=table"):
        plan_run(keys | {"algo": "es"})


class Reversed(evo.ARS):
    def propose(self, rng):
        return super().propose(rng)[::-1]


def test_a_subclass_learns_from_the_genomes_that_it_has_proposed():
    ars = Reversed(genes=3, pop=10, learning_rate=0.05)
    for _ in range(100):
        ars.tell(-((ars.ask() - 1) ** 2).sum(axis=1))
    assert ars.candidates()[0] == pytest.approx(1, abs=0.1)
    assert not plan_run({"algo": Reversed}).config.sends_seeds
