"""What every algorithm must do."""

import io
import itertools

import numpy as np
import pytest

from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.recipes.breeding import CROSSOVERS
from games.core.errors import InputError
from tests.support.searches import SEARCHES

every_algorithm = pytest.mark.parametrize("kind", SEARCHES.values(), ids=list(SEARCHES))


def merit(genomes):
    return -((genomes - 1.0) ** 2).sum(axis=1)


def advance(algorithm, generations, fitness=merit):
    for _ in range(generations):
        genomes = algorithm.ask()
        stats = {"steps": np.tanh(genomes[:, :1])}
        algorithm.tell(fitness(genomes), stats)
    return algorithm


def best(algorithm):
    return merit(advance(algorithm, 80).candidates()).max()


@every_algorithm
@pytest.mark.parametrize(("pop", "genes"), [(2, 1), (2, 5), (3, 2), (7, 3), (200, 1)])
@pytest.mark.parametrize("fitness", [merit, lambda genomes: np.zeros(len(genomes))])
def test_any_population_and_any_fitness_work(kind, pop, genes, fitness):
    algorithm = advance(kind(genes=genes, pop=pop), 30, fitness)
    genomes = algorithm.ask()
    assert (genomes.shape, genomes.dtype) == ((pop, genes), np.float32)
    assert np.isfinite(genomes).all()
    assert algorithm.candidates().shape[1:] == (genes,)
    assert len(algorithm.candidates()) >= 1


@every_algorithm
@pytest.mark.parametrize("stop", [0, 1, 7])
def test_the_saved_state_is_all_that_it_needs_to_go_on(kind, stop):
    start = np.arange(6) / 10
    first, file = advance(kind(genes=6, pop=11, seed=3, start=start), stop), io.BytesIO()
    np.savez(file, **first.state)
    second = kind(genes=6, pop=11, seed=3)
    second.state = dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))
    assert advance(first, 9).ask().tobytes() == advance(second, 9).ask().tobytes()
    assert first.candidates().tobytes() == second.candidates().tobytes()


@every_algorithm
def test_the_seed_decides_the_genomes(kind):
    one, again, other = (kind(genes=4, pop=6, seed=seed).ask().tobytes() for seed in (1, 1, 2))
    assert one == again != other


@every_algorithm
def test_the_search_starts_around_the_given_genome(kind):
    assert kind(genes=50, pop=40, start=np.full(50, 9)).ask().mean() == pytest.approx(9, abs=0.1)


@every_algorithm
def test_misuse_is_refused(kind):
    algorithm = kind(genes=2, pop=4)
    with pytest.raises(InputError, match="ask"):
        algorithm.tell(np.zeros(4))
    algorithm.ask()
    with pytest.raises(InputError, match=r"\(4,\), got \(3,\)"):
        algorithm.tell(np.zeros(3))
    with pytest.raises(InputError, match="finite"):
        algorithm.tell([0, 1, np.nan, 2])


@pytest.mark.parametrize("name", sorted(set(SEARCHES) - {"random"}))
def test_each_beats_random_search(name):
    found, floor = (
        best(advance(SEARCHES[key](genes=20, pop=200), 200)) for key in (name, "random")
    )
    assert found > floor / 3


def test_every_choice_of_operators_beats_random_search():
    floor = best(SEARCHES["random"](genes=20, pop=60))
    selections, mutations = ["roulette", "tournament", "rank"], ["gaussian", "reset"]
    for choice in itertools.product(selections, CROSSOVERS, mutations):
        named = dict(zip(["selection", "crossover", "mutation"], choice, strict=True))
        assert best(GeneticAlgorithm(genes=20, pop=60, sigma=0.6, **named)) > floor / 3, choice
