import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo.algorithms import operators
from evo.algorithms.ga import GeneticAlgorithm


def crossed(name, first, second, rng):
    pairs = np.stack([first, second], axis=1)
    operators.CROSSOVERS[name](pairs, rng)
    return pairs[:, 0], pairs[:, 1]


@pytest.mark.parametrize("name", operators.CROSSOVERS)
@given(st.integers(1, 30), st.integers(0, 99))
def test_children_share_out_their_parents_genes(name, genes, seed):
    rng = np.random.default_rng(seed)
    first, second = np.float32(rng.normal(size=(2, 8, genes)))
    one, two = crossed(name, first, second, rng)
    np.testing.assert_allclose(one + two, first + second, atol=1e-5)
    assert name == "sbx" or ((one == first) | (one == second)).all()


@pytest.mark.parametrize(("name", "cuts"), [("one_point", 1), ("two_point", 2)])
def test_cuts_fall_everywhere_inside_the_genome(name, cuts):
    zeros = np.zeros((500, 6))
    child, _ = crossed(name, zeros, zeros + 1, np.random.default_rng(0))
    changes = np.diff(child) != 0
    assert (changes.sum(axis=1) == cuts).all()
    assert changes.any(axis=0).all()


def test_sbx_spreads_as_its_distribution_says():
    ones = np.ones((200, 200), np.float32)
    stretch, _ = crossed("sbx", ones, -ones, np.random.default_rng(0))
    assert np.mean(stretch < 0.9) == pytest.approx(0.9**16 / 2, abs=0.01)
    assert np.mean(stretch > 1.1) == pytest.approx(1.1**-16 / 2, abs=0.01)


@pytest.mark.parametrize(("mutation", "centre"), [("gaussian", 5), ("reset", 0)])
def test_mutation_has_its_rate_and_size(mutation, centre):
    ga = GeneticAlgorithm(genes=1000, pop=601, start=np.full(1000, 5), mutation=mutation)
    children = ga.ask()[1:]
    changed = children[children != 5]
    assert changed.size / children.size == pytest.approx(0.1, abs=0.003)
    assert (changed.mean(), changed.std()) == pytest.approx((centre, 0.2), abs=0.005)


def test_the_fitter_half_survives_and_parents_follow_the_roulette():
    ga = GeneticAlgorithm(genes=1, pop=4000, crossover_rate=0, mutation_rate=0)
    genomes, fitness = ga.ask()[:, 0], np.repeat([0.5, 1, 3], [2000, 1000, 1000])
    ga.tell(fitness)
    survivors, children = np.split(ga.ask()[:, 0], 2)
    assert set(survivors) == set(genomes[2000:])
    assert set(children) <= set(survivors)
    assert np.isin(children, genomes[3000:]).mean() == pytest.approx(0.75, abs=0.03)
    assert ga.diagnostics() == {"effective_parents": pytest.approx(1600)}


def test_the_crossover_rate_is_a_share_of_pairs():
    ga = GeneticAlgorithm(genes=9, pop=4000, mutation_rate=0)
    parents = {genome.tobytes() for genome in ga.ask()}
    ga.tell(np.ones(4000))
    crossed = [child.tobytes() not in parents for child in ga.ask()[2000:]]
    assert np.mean(crossed) == pytest.approx(0.7, abs=0.04)
