import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.recipes.breeding import CROSSOVERS, Operators
from evo.algorithms.recipes.recipe import Recipe, children


def crossed(name, first, second, rng):
    parents = np.hstack([first, second]).reshape(-1, first.shape[1])
    numbers = np.arange(len(parents))
    siblings = children(np.column_stack([numbers, numbers ^ 1]))
    bred = Recipe.drawn(parents, siblings, Operators(CROSSOVERS[name], 1), rng)
    return bred[::2], bred[1::2]


@pytest.mark.parametrize("name", CROSSOVERS)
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


def test_uniform_crossover_draws_for_each_gene_alone():
    zeros = np.zeros((2000, 150))
    child, _ = crossed("uniform", zeros, zeros + 1, np.random.default_rng(0))
    assert np.abs(child.mean(axis=0) - 0.5).max() < 0.05
    assert np.abs(np.corrcoef(child.T) - np.eye(150)).max() < 0.11


@pytest.mark.parametrize("rate", [1e-300, 1e-4, 0.003, 0.1, 0.5, 0.99, 1])
@pytest.mark.parametrize("mutation", ["gaussian", "reset"])
def test_each_gene_mutates_alike_and_alone(rate, mutation):
    ga = GeneticAlgorithm(
        genes=50, pop=20_001, start=np.ones(50), mutation=mutation, mutation_rate=rate
    )
    is_changed = ga.ask()[1:] != 1
    by_gene, by_child = is_changed.sum(axis=0), is_changed.sum(axis=1)
    low, high = stats.binom.interval(1 - 1e-5, 20_000, rate)
    assert low <= by_gene.min() <= by_gene.max() <= high
    low, high = stats.binom.interval(1 - 1e-4, 10**6, rate)
    assert low <= by_gene.sum() <= high
    assert by_child.var() == pytest.approx(50 * rate * (1 - rate), rel=0.05, abs=0.002)


def test_noise_is_normal_and_shares_nothing_between_genes_children_or_generations():
    first, second = (
        Recipe.around(np.zeros(103), 3000, 1, np.random.default_rng(seed))[:] for seed in (0, 1)
    )
    assert stats.kstest(first.ravel(), "norm").pvalue > 0.01
    assert (first.std(), stats.kurtosis(first, None)) == pytest.approx((1, 0), abs=0.02)
    columns = np.hstack([first, second, np.roll(first, 1, axis=0)])
    assert np.abs(np.corrcoef(columns.T) - np.eye(309)).max() < 0.1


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
