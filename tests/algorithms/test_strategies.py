import cmaes
import numpy as np
import pytest

import evo
from evo.algorithms.adam import adam_step

SCALES = np.logspace(0, 2, 10)
TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10)))[0]


def ellipsoid(genomes):
    return (((genomes - 1) * SCALES) ** 2).sum(axis=-1)


@pytest.mark.parametrize("pop", [9, 40])
def test_full_cma_follows_the_cmaes_library_step_for_step(pop):
    ours = evo.CMAES(genes=10, pop=pop, start=np.zeros(10), covariance="full")
    theirs = cmaes.CMA(np.zeros(10), 0.3, population_size=pop)
    for _ in range(60):
        genomes = np.float64(ours.ask())
        ours.tell(-ellipsoid(genomes @ TURN))
        theirs.tell(list(zip(genomes, ellipsoid(genomes @ TURN), strict=True)))
    np.testing.assert_allclose(ours.state["mean"], theirs.mean, rtol=1e-4)
    np.testing.assert_allclose(ours.state["sigma"], theirs._sigma, rtol=1e-3)
    np.testing.assert_allclose(ours.state["covariance"], theirs._C, rtol=1e-2, atol=1e-4)


def test_diagonal_cma_is_as_quick_as_the_cmaes_library():
    def ours(seed):
        cma = evo.CMAES(genes=10, pop=20, seed=seed, start=np.zeros(10))
        while ellipsoid(cma.state["mean"]) > 1e-4 and cma.generation < 999:
            cma.tell(-ellipsoid(cma.ask()))
        return cma.generation

    def theirs(seed):
        cma = cmaes.SepCMA(np.zeros(10), 0.3, population_size=20, seed=seed)
        while ellipsoid(cma.mean) > 1e-4 and cma.generation < 999:
            cma.tell([(x, ellipsoid(x)) for x in (cma.ask() for _ in range(20))])
        return cma.generation

    assert np.median([*map(ours, range(7))]) < 1.15 * np.median([*map(theirs, range(7))]) < 300


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize(
    "fitness", [lambda x: -ellipsoid(x), lambda x: x[:, 0], lambda x: 0 * x[:, 0]]
)
def test_cma_stays_finite_at_an_optimum_on_a_slope_and_on_a_plain(covariance, fitness):
    cma = evo.CMAES(genes=10, pop=30, covariance=covariance)
    for _ in range(1500):
        cma.tell(fitness(cma.ask()))
    assert all(np.isfinite(array).all() for array in cma.state.values())


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_cma_takes_steps_as_small_as_a_narrow_valley_needs(covariance):
    def cigar(x):
        return np.float64(x) ** 2 @ [1, 1e8, 1e8, 1e8]

    cma = evo.CMAES(genes=4, pop=8, start=np.ones(4), covariance=covariance)
    for _ in range(400):
        cma.tell(-cigar(cma.ask()))
    assert cigar(cma.candidates()) < 1e-12


def test_full_cma_states_its_limit():
    with pytest.raises(evo.InputError, match="up to 2,000 genes"):
        evo.train(algo={"name": "cma", "covariance": "full"}, net={"hidden": [99]})


def test_es_mirrors_its_samples_and_sees_only_ranks():
    one, other = (evo.EvolutionStrategy(genes=10, pop=7) for _ in range(2))
    genomes, mean = one.ask(), one.candidates()
    np.testing.assert_allclose(genomes[:3] + genomes[3:6], 2 * mean.repeat(3, axis=0), atol=1e-6)
    one.tell(-ellipsoid(genomes))
    other.tell(-np.log(ellipsoid(other.ask())))
    assert one.ask().tobytes() == other.ask().tobytes()
    adams_first_step = np.abs(one.candidates() - mean)
    np.testing.assert_allclose(adams_first_step, 0.03, rtol=1e-3)


def test_adam_by_hand():
    _, moments = adam_step(np.array([2.0]), np.zeros((2, 1)), 0)
    step, _ = adam_step(np.array([-1.0]), moments, 1)
    assert step == pytest.approx((0.08 / 0.19) / np.sqrt(0.004996 / 0.001999))


def test_cma_starts_again_when_its_record_has_stood_for_long_enough():
    cma = evo.CMAES(genes=3, pop=6, covariance="full", restart=3, start=np.ones(3))
    is_fresh = []
    for generation in range(11):
        cma.tell(min(generation, 2) - np.argsort(np.argsort(cma.ask()[:, 0])))
        is_fresh.append((cma.state["mean"] == 1).all() and cma.state["sigma"] == cma.sigma)
    assert np.flatnonzero(is_fresh).tolist() == [5, 9]
