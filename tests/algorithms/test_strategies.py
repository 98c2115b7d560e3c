import cmaes
import numpy as np
import pytest

import evo
from evo.algorithms.adam import adam_step
from evo.algorithms.recipes.breeding import Operators
from evo.algorithms.recipes.recipe import Parents, Recipe

SCALES = np.logspace(0, 2, 10)
MIRRORED = Operators(mutation_rate=1, sigma=1, is_mirrored=True)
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


@pytest.mark.parametrize("pop", [8, 11])
@pytest.mark.parametrize("sigma_rate", [0.1, 3])
def test_pgpe_takes_the_papers_steps(pop, sigma_rate):
    keys = {"learning_rate": 0.05, "sigma_learning_rate": sigma_rate}
    pgpe = evo.PGPE(genes=10, pop=pop, start=np.zeros(10), sigma=0.5, **keys)
    mean, sigma, velocity, count = np.zeros(10), np.full(10, 0.5), 0, pop // 2 * 2
    for _ in range(12):
        genomes = np.float64(pgpe.ask())
        pgpe.tell(-ellipsoid(genomes))
        f = np.argsort(np.argsort(-ellipsoid(genomes[:count]))) / (count - 1)
        (plus, minus), steps = np.split(f, 2), genomes[: count // 2] - mean
        assert genomes[count // 2 : count] == pytest.approx(mean - steps, abs=1e-5)
        gradient = (plus - minus) @ steps / count
        velocity = 0.9 * velocity + 0.05 * gradient / np.linalg.norm(gradient)
        velocity *= min(0.1 / np.linalg.norm(velocity), 1)
        change = (plus + minus - 2 * f.mean()) @ (steps**2 - sigma**2) / sigma / count
        mean, sigma = mean + velocity, (sigma + sigma_rate * change).clip(0.8 * sigma, 1.2 * sigma)
        assert pgpe.state["mean"] == pytest.approx(mean, abs=1e-5)
        assert pgpe.state["sigmas"] == pytest.approx(sigma, rel=1e-4)


def test_pgpes_steps_follow_its_step_sizes_unless_it_has_a_learning_rate():
    def first_step(**keys):
        pgpe = evo.PGPE(genes=10, pop=20, start=np.zeros(10), sigma=0.6, **keys)
        pgpe.tell(-ellipsoid(pgpe.ask()))
        return pgpe.state["mean"]

    assert np.linalg.norm(first_step()) == pytest.approx(0.6 * np.sqrt(10) / 30)
    assert np.abs(first_step(optimizer="adam")) == pytest.approx(0.6 / 15, rel=1e-3)
    assert np.abs(first_step(optimizer="adam", learning_rate=0.5)) == pytest.approx(0.5, rel=1e-3)


@pytest.mark.parametrize(("genes", "pop"), [(10, 12), (10, 41), (40, 16)])
def test_crfmnes_follows_its_authors_library_step_for_step(genes, pop, monkeypatch):
    library = pytest.importorskip("crfmnes.alg", reason="needs the extra `dev`")
    monkeypatch.setattr("evo.algorithms.crfmnes._MOST_CHANGE", 1e9)  # The library has no limit.

    def cost(x):
        x = np.float64(x)
        return 100 * ((x[1:] - x[:-1] ** 2) ** 2).sum() + ((x[:-1] - 1) ** 2).sum()

    ours, pairs, is_moving = (
        evo.CRFMNES(genes=genes, pop=pop, start=np.full(genes, -2)),
        pop // 2,
        [],
    )
    first = {"m": np.full((genes, 1), -2.0), "v": ours.state["stretch"][:, None].copy()}
    theirs = library.CRFMNES(genes, cost, sigma=0.3, lamb=2 * pairs, **first)
    for _ in range(60):
        recipe = ours.ask_compactly()
        draws = Recipe(Parents.of(np.zeros((2, genes))), recipe.members, recipe.key, MIRRORED)
        monkeypatch.setattr(np.random, "randn", lambda *_, z=draws[:pairs]: np.float64(z.T))
        points, costs, _ = theirs.one_iteration()
        assert recipe[: 2 * pairs] == pytest.approx(np.array(points), abs=1e-5)
        ours.tell(-np.resize(costs, pop))
        is_moving.append(np.linalg.norm(theirs.ps) >= theirs.chiN)
    assert 0 < sum(is_moving) < 60
    for name, expected in {
        "sigma": theirs.sigma,
        "diagonal": theirs.D,
        "stretch": theirs.v,
    }.items():
        assert ours.state[name] == pytest.approx(np.squeeze(expected), rel=1e-5)


def test_crfmnes_stays_in_a_narrow_valley_that_lies_across_the_genes():
    def cigar(x):
        return np.float64(x @ TURN) ** 2 @ [1, *[1e6] * 9]

    crfmnes = evo.CRFMNES(genes=10, pop=20, start=np.ones(10))
    for _ in range(500):
        crfmnes.tell(-cigar(crfmnes.ask()))
    assert cigar(crfmnes.candidates()) < 1e-10


@pytest.mark.parametrize(("pop", "elites"), [(100, 10), (37, 4), (3, 1)])
def test_cem_fits_its_elites_and_adds_the_noise(pop, elites):
    cem = evo.CrossEntropy(genes=10, pop=pop, sigma=10, extra_sigma=2)
    for _ in range(5):
        genomes = np.float64(cem.ask())
        cem.tell(-ellipsoid(genomes))
        fittest = genomes[np.argsort(ellipsoid(genomes))[:elites]]
        assert cem.state["mean"] == pytest.approx(fittest.mean(axis=0), abs=1e-5)
        assert cem.state["sigmas"] ** 2 == pytest.approx(fittest.var(axis=0) + 4, rel=1e-5)


def test_without_its_noise_cem_stops_short():
    def reached(**keys):
        cem = evo.CrossEntropy(genes=10, pop=100, start=np.full(10, -2), **keys)
        for _ in range(200):
            cem.tell(-((cem.ask() - 1) ** 2).sum(axis=1))
        return np.abs(cem.candidates() - 1).max()

    assert reached() < 0.05 and reached(extra_sigma=0) > 1


ADAPTING = [
    (evo.PGPE, {}),
    (evo.PGPE, {"optimizer": "adam", "sigma_learning_rate": 10}),
    (evo.CRFMNES, {}),
    (evo.CrossEntropy, {"extra_sigma": 0}),
]
HARD_CASES = {
    "optimum": lambda x, rng: -((np.float64(x) - 1) ** 2).sum(axis=1),
    "optimum at 0": lambda x, rng: -(np.float64(x) ** 2).sum(axis=1),
    "slope": lambda x, rng: x[:, 0],
    "bowl": lambda x, rng: np.abs(x).sum(axis=1),
    "plain": lambda x, rng: 0 * x[:, 0],
    "luck": lambda x, rng: 1e300 * rng.random(len(x)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "keys"), ADAPTING)
@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize(("genes", "pop"), [(1, 4), (8, 21)])
def test_a_long_search_stays_finite(kind, keys, case, genes, pop):
    algorithm, rng = kind(genes=genes, pop=pop, **keys), np.random.default_rng(0)
    for _ in range(500):
        algorithm.tell(HARD_CASES[case](algorithm.ask(), rng))
    assert all(np.isfinite(array).all() for array in algorithm.state.values())
    assert 0 < algorithm.diagnostics()["step_size"] < 1e13


@pytest.mark.parametrize("kind", [evo.PGPE, evo.CRFMNES])
def test_equal_fitness_moves_nothing(kind):
    algorithm = kind(genes=10, pop=9, start=np.ones(10))
    for _ in range(50):
        algorithm.tell(0 * algorithm.ask()[:, 0])
    assert algorithm.candidates() == pytest.approx(1)
    assert algorithm.diagnostics()["step_size"] == pytest.approx(algorithm.sigma)


@pytest.mark.parametrize("kind", [evo.CMAES, evo.EvolutionStrategy, *dict(ADAPTING)])
def test_a_subclass_learns_from_its_genomes_what_its_base_does_from_the_noise(kind):
    class Altered(kind):
        def propose(self, rng):
            return super().propose(rng)

    base, altered = kind(genes=10, pop=13), Altered(genes=10, pop=13)
    for _ in range(10):
        fitness = -ellipsoid(base.ask())
        assert altered.ask() == pytest.approx(base.ask(), abs=1e-4)
        base.tell(fitness)
        altered.tell(fitness)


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


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_the_first_restarts_double_the_population(covariance):
    cma, sizes = evo.CMAES(genes=3, pop=5, covariance=covariance, restart=1, doublings=2), []
    for _ in range(8):
        sizes.append(cma.current_pop)
        cma.tell(0 * cma.ask()[:, 0])
    assert sizes == [5, 5, 10, 10, 20, 20, 20, 20] and cma.pop == 5
    cma.ask()
    with pytest.raises(evo.InputError, match=r"\(20,\), got \(5,\)"):
        cma.tell(np.zeros(5))
    with pytest.raises(evo.InputError, match=r"needs algo\.restart"):
        evo.CMAES(genes=3, pop=5, doublings=2)


def test_after_a_doubling_cma_is_a_new_one_with_that_population():
    grown = evo.CMAES(genes=10, pop=5, start=np.zeros(10), restart=9, doublings=1)
    while grown.current_pop == 5:
        grown.tell(0 * grown.ask()[:, 0])
    new = evo.CMAES(genes=10, pop=10, start=np.zeros(10))
    new.state |= {"generation": grown.state["generation"], "began": grown.state["generation"]}
    for cma in (grown, new) * 5:
        cma.tell(-ellipsoid(cma.ask()))
    assert grown.ask().tobytes() == new.ask().tobytes()
