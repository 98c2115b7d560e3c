"""Generations as recipes: their survivors, their way to other nodes, and what ES learns."""

import contextlib
import copy
import dataclasses
import functools
import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evo
from evo import export
from evo.algorithms.recipes.breeding import LINE, Operators
from evo.algorithms.recipes.noise import Noise
from evo.algorithms.recipes.recipe import Parents, Recipe, children
from evo.backends.dispatcher import backend_on
from evo.backends.launch import Local, launch
from evo.backends.task import Shared
from evo.evaluation.evaluator import Evaluator
from evo.store import checkpoint
from evo.training.plan import plan_run
from evo.training.train import train
from games.jit.hashing import digest
from tests.support.runs import SMALL, outcome
from tests.support.workers import FakePool, FakeWorker

FEW = {"algo.survivors": 0.01}
FRONT = {"algo": "nsga2", "objectives": "[fruits,-steps]"}
STRATEGIES = [{"algo": name} for name in ("es", "ars", "cma", "pgpe", "crfmnes", "cem")]
KINDS = [{"algo": "ga"}, *STRATEGIES, {"algo": "novelty"}, {"algo": "map_elites"}]
KINDS += [FRONT, FRONT | {"algo.replay": False}]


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


@pytest.mark.parametrize("keys", KINDS, ids=str)
def test_recipes_give_what_arrays_do_and_no_later_generation_changes_them(keys):
    config = plan_run(SMALL | keys).config
    compact, plain, rng = config.new_algorithm(), config.new_algorithm(), np.random.default_rng(0)
    held = []
    for _ in range(40):
        recipe, genomes = compact.ask_compactly(), plain.ask()
        assert isinstance(recipe, Recipe)
        held = [(recipe, genomes), *(pair for pair in held if rng.random() < 0.8)]
        assert all((lazy[:] == array).all() for lazy, array in held)
        fitness = rng.random((len(genomes), 2) if config.objectives else len(genomes))
        stats = {
            name: rng.random((len(genomes), 2)) for name in [*config.player.game.stats, "turn_bias"]
        }
        compact.tell(fitness, stats)
        plain.tell(fitness, stats)
        assert (compact.candidates() == plain.candidates()).all()


def test_a_generation_allocates_nothing_as_large_as_its_survivors():
    ga, rng = evo.GeneticAlgorithm(genes=2000, pop=1000), np.random.default_rng(0)
    for generation in range(12):
        if generation == 2:
            tracemalloc.start()
        ga.ask_compactly()[:1]
        ga.tell(rng.random(1000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < ga.state["survivors"][:].nbytes / 10


def test_the_draws_are_those_that_stored_recipes_were_made_with():
    parents = np.arange(210, dtype=np.float32).reshape(3, 70) / 8
    members = children(np.array([[0, 1], [1, 0], [2, 0], [0, 2], [1, 2], [2, 1]]))
    kinds = [Operators(crossover, 0.7, 0.2, 0.3, 0.5) for crossover in range(LINE + 1)]
    kinds += [Operators(mutation_rate=0.5, sigma=2, resets=True)]
    kinds += [Operators(mutation_rate=1, sigma=2, is_mirrored=flag) for flag in (False, True)]
    recipes = [Recipe(Recipe.of(parents).parents, members, 12345, one) for one in kinds]
    recipes.append(dataclasses.replace(recipes[-2], scales=parents[0]))
    assert digest(b"".join(recipe[:].tobytes() for recipe in recipes)) == "b884a39cc4cdc1e3"


@pytest.mark.parametrize("keys", [KINDS[0], *STRATEGIES], ids=str)
def test_a_large_generation_is_stored_as_its_recipe(keys, monkeypatch):
    whole = evo.train(**SMALL, **keys, generations=6)
    monkeypatch.setattr(checkpoint, "_MOST_GENES_WHOLE", 0)
    evo.train(**SMALL, **keys, generations=3, out="run")
    *_, last = evo.iterate(resume="run", generations=6)
    assert "genomes" not in np.load("run/checkpoint.npz")
    assert outcome("run")[0] == outcome(whole)[0]
    assert last.run.history.drop(columns="seconds").equals(whole.history.drop(columns="seconds"))
    assert (last.genomes == np.load(whole.path / "checkpoint.npz")["genomes"]).all()
    assert export.main(["run", "top=1", "out=best.npz"]) == 0
    assert (evo.load("best_1.npz").genome == last.genomes[last.fitness.argmax()]).all()
    adopted = next(evo.iterate(**SMALL, init="run", init_population=True))
    assert (adopted.genomes == last.genomes).all()


@pytest.mark.parametrize(
    ("algo", "name", "damage"),
    [
        ("ga", "recipe.members", lambda array: array + 10**6),
        ("ga", "recipe.parents", lambda array: array[..., None]),
        ("ga", "algorithm.survivors", lambda array: array[:1]),
        ("ga", "algorithm.survivors", lambda array: array[..., None, None]),
        ("cma", "recipe.scales", lambda array: array[:5]),
        ("cma", "algorithm.root", lambda array: array[:5]),
        ("cma", "algorithm.root", lambda array: array[:, None]),
        ("pgpe", "algorithm.sigmas", lambda array: array[:5]),
        ("crfmnes", "algorithm.stretch", lambda array: array[:5]),
        ("crfmnes", "algorithm.stretch", lambda array: 0 * array),
        ("crfmnes", "recipe.parents", lambda array: array[:1]),
        ("es", "algorithm.mean", lambda array: array[:, None]),
    ],
)
def test_a_damaged_recipe_is_refused_before_a_kernel_reads_it(algo, name, damage, monkeypatch):
    monkeypatch.setattr(checkpoint, "_MOST_GENES_WHOLE", 0)
    evo.train(**SMALL, algo=algo, generations=2, out="run")
    arrays = dict(np.load("run/checkpoint.npz"))
    np.savez("run/checkpoint.npz", **arrays | {name: damage(arrays[name])})
    with pytest.raises(evo.InputError, match=r"checkpoint\.npz"):
        evo.train(resume="run", generations=3)


@pytest.mark.parametrize("keys", [FEW, *STRATEGIES, FRONT | FEW], ids=str)
def test_memory_does_not_grow_as_population_times_genes(keys):
    large = SMALL | keys | {"net.hidden": [200, 200], "episodes": 1, "generations": 2, "workers": 1}
    large |= {"game.hunger": 3, "test.episodes": 0}
    evo.train(**large | {"pop": 2})  # It compiles.
    tracemalloc.start()
    run = evo.train(**large | {"pop": 1000})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * run.best.genome.nbytes / 4


def test_the_check_of_memory_counts_only_the_genomes_that_are_kept():
    keys = {"net.hidden": [1000, 1000], "pop": 10**6}
    for small in ({"algo": "es"}, {"algo": "cma"}, {"algo.survivors": 1e-5}):
        assert plan_run(keys | small).config.player.genes > 10**6
    with pytest.raises(evo.InputError, match="algo=es and algo=ars keep no genomes"):
        plan_run(keys)


class Node(FakeWorker):
    """Has a copy of each task, and gets copies of what is shared."""

    def __init__(self, **options):
        super().__init__(**options)
        self.copies, self.sizes = {}, []

    def submit(self, task, batch, cores, shared):
        own = self.copies.setdefault(task, pickle.loads(pickle.dumps(task)))
        sent = pickle.dumps(shared.value)
        if shared.value is not None and len(shared.value.seeds) == SMALL["episodes"]:
            self.sizes.append(len(sent))
        return super().submit(own, batch, cores, Shared(pickle.loads(sent)))


POP = 300


@pytest.mark.parametrize("keys", [KINDS[0], *KINDS[-3:]], ids=str)
def test_a_node_gets_the_survivors_once_and_its_loss_changes_nothing(keys, tmp_path):
    keys = SMALL | keys | {"pop": POP, "generations": 12, "test.episodes": 0}
    alone = evo.train(**keys)
    nodes = [Node(cores=2, lives=9), Node(cores=2)]
    plan = plan_run(keys)
    with backend_on(FakePool(nodes, at_once=1)) as backend:
        train(plan, tmp_path / "run", launcher=contextlib.nullcontext(backend))
    assert outcome(tmp_path / "run") == outcome(alone)
    genome_bytes = 4 * plan.config.player.genes
    assert nodes[0].is_lost
    for node in nodes:
        is_whole = np.array(node.sizes) > 5 * genome_bytes + 50 * POP
        assert is_whole.sum() <= 3 and not is_whole[-1]


@settings(max_examples=15)
@given(st.integers(1, 300), st.integers(1, 9), st.integers(2, 7))
def test_sums_of_noise_are_the_same_on_any_workers(genes, members, cores):
    rng = np.random.default_rng(genes)
    recipe, weights = Recipe.around(np.zeros(genes), members, 1, rng), rng.normal(size=(2, members))
    axis, noise = rng.normal(size=genes), recipe[:].astype(float)
    sums, measures = Noise(recipe).sums(weights), Noise(recipe).measures(axis)
    assert sums == pytest.approx(np.array([weights[0] @ noise, weights[1] @ noise**2]), abs=1e-5)
    assert measures == pytest.approx(np.array([(noise**2).sum(axis=1), noise @ axis]))
    with launch(Local(), cores) as backend:

        def spread(function, count, seconds):
            return Evaluator(backend).spread(function, count, seconds=100)

        assert (Noise(recipe, spread).sums(weights) == sums).all()
        assert (Noise(recipe, spread).measures(axis) == measures).all()
        assert backend.shares_played() or max(members, genes / 64) <= 1


@pytest.mark.parametrize("keys", STRATEGIES, ids=str)
def test_a_strategy_learns_the_same_when_nodes_share_its_update(keys, tmp_path, monkeypatch):
    keys = SMALL | keys | {"generations": 4, "test.episodes": 0}
    alone = evo.train(**keys, workers=1)
    monkeypatch.setattr("evo.algorithms.recipes.noise._SECONDS_PER_DRAW", 1)
    with backend_on(FakePool([Node(cores=2), Node(cores=1)], at_once=1)) as backend:
        train(plan_run(keys), tmp_path / "run", launcher=contextlib.nullcontext(backend))
    assert outcome(tmp_path / "run") == outcome(alone)


class Reversed(evo.ARS):
    def propose(self, rng):
        return super().propose(rng)[::-1]


def test_a_subclass_learns_from_the_genomes_that_it_has_proposed():
    ars = Reversed(genes=3, pop=10, learning_rate=0.05)
    for _ in range(100):
        ars.tell(-((ars.ask() - 1) ** 2).sum(axis=1))
    assert ars.candidates()[0] == pytest.approx(1, abs=0.1)
    assert not plan_run({"algo": Reversed}).config.is_compact


class Inspected(evo.EvolutionStrategy):
    spread: float = 0.5

    @functools.wraps(evo.EvolutionStrategy.update)
    def update(self, genomes, fitness, stats, rng):
        assert isinstance(genomes, np.ndarray) and "score" in stats
        assert copy.deepcopy(self).spread == 0.5
        evo.EvolutionStrategy.update(self, genomes, fitness, stats, rng)


class Wider(evo.GeneticAlgorithm):
    sigma: float = 1.0


def test_only_a_subclass_without_methods_gets_recipes():
    assert len(evo.train(**SMALL, algo=Inspected, generations=2).history) == 2
    assert plan_run({"algo": Wider}).config.is_compact


def test_islands_leave_no_survivors_behind(monkeypatch):
    monkeypatch.setattr("evo.algorithms.recipes.nodes.usable_cores", lambda: 64)
    keys = {"islands": 2, "migrate.every": 2, "generations": 30, "test.episodes": 0}

    def count():
        gc.collect()
        return sum(type(one) is Parents for one in gc.get_objects())

    before = count()  # Other tests of this process may still hold some.
    for generation in evo.iterate(**SMALL | keys):
        if generation.index == 28:
            assert count() - before < 20
            assert generation.genomes is generation.genomes
