"""`bounds`, in the algorithms and in runs."""

import numpy as np
import pytest
import yaml

import evo
from evo.algorithms.bounds import Bounds
from evo.training.plan import plan_run
from tests.support.searches import SEARCHES

LOW, HIGH = np.array([0.1, -300, 3, 1000, -1e-3]), np.array([0.7, 500, 3, 1010, 0])
KINDS = {name: (kind, {}) for name, kind in SEARCHES.items()} | {
    "full cma": (evo.CMAES, {"covariance": "full"}),
    "cma that restarts": (evo.CMAES, {"restart": 30}),
    "novelty": (evo.NoveltySearch, {"fitness_weight": 1}),
    "ga that resets": (evo.GeneticAlgorithm, {"mutation": "reset", "crossover": "sbx"}),
}
TINY = {"pop": 6, "episodes": 1, "val.episodes": 2, "test.episodes": 0, "backend": "local"}


def is_within(genomes, low=LOW, high=HIGH):
    return bool(((low <= genomes) & (genomes <= high)).all())


def as_shares(genomes):
    return ((genomes - LOW) / np.where(HIGH > LOW, HIGH - LOW, 1))[:, HIGH > LOW]


def advance(algorithm, generations, fitness):
    for _ in range(generations):
        genomes = algorithm.ask()
        assert is_within(genomes) and is_within(algorithm.candidates())
        algorithm.tell(fitness(genomes), {"steps": as_shares(genomes)[:, :1] > 0.5})
    return algorithm


def distance(genomes):
    """Its least within the bounds has two genes on a bound, and two inside."""
    return ((as_shares(genomes) - [-0.5, 0.3, 1.5, 0.6]) ** 2).sum(axis=1)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("start", [None, LOW - 5])
def test_an_optimum_on_the_bounds_is_found_from_within_them(name, start):
    kind, settings = KINDS[name]
    algorithm = kind(genes=5, pop=30, bounds=(LOW, HIGH), start=start, **settings)
    found = as_shares(advance(algorithm, 200, lambda x: -distance(x)).candidates())[0]
    slack = {"random": 0.3, "ga that resets": 0.1}.get(name, 1e-3 if "cma" in name else 0.05)
    assert found == pytest.approx([0, 0.3, 1, 0.6], abs=slack)


@pytest.mark.parametrize("name", ["cma", "full cma", "es", "ars", "pgpe", "crfmnes", "cem"])
def test_a_mean_that_was_pushed_against_a_bound_comes_back(name):
    kind, settings = KINDS[name]
    algorithm = kind(genes=5, pop=20, bounds=(LOW, HIGH), **settings)
    advance(
        algorithm,
        25 if "cma" in name else 100 if name == "pgpe" else 300,
        lambda x: as_shares(x).sum(axis=1),
    )
    assert as_shares(algorithm.candidates()).min() > 0.98
    advance(algorithm, 200, lambda x: -((as_shares(x) - 0.5) ** 2).sum(axis=1))
    assert as_shares(algorithm.candidates()) == pytest.approx(0.5, abs=0.05)


def test_folding_is_smooth_and_can_be_undone():
    bounds = Bounds.of((2, 4), 1)
    points = np.array([[1.8], [1.9], [2.0], [2.1], [3.0], [4.1], [5.2], [6.3], [7.4]])
    assert bounds.fold(points)[:, 0] == pytest.approx([2.025, 2, 2.025, 2.1, 3, 4, 3, 2, 3])
    bounds = Bounds.of((*LOW, *HIGH), 5)
    genomes = np.linspace(bounds.low, bounds.high, 101)
    assert bounds.fold(bounds.unfold(genomes)) == pytest.approx(genomes, rel=1e-9, abs=1e-12)


def test_step_sizes_suit_the_width_unless_they_are_given():
    assert evo.CMAES(genes=2, pop=4).sigma == 0.3
    assert evo.CMAES(genes=2, pop=4, bounds=(-100, 100)).sigma == 50
    assert evo.CMAES(genes=2, pop=4, bounds=(-100, 100), sigma=0.3).sigma == 0.3
    es = evo.EvolutionStrategy(genes=3, pop=4, bounds=(0, [1, 1000, 2]))
    assert (es.sigma, es.learning_rate, es.init_sigma) == (50, 10, 150)


def test_a_run_fits_the_step_sizes_that_only_our_files_give():
    def settings(**keys):
        found = plan_run({"algo": {"name": "es", **keys}}).config.algorithm_settings
        return found["sigma"], found["learning_rate"]

    assert settings() == settings(bounds=[]) == settings(bounds=None) == (0.2, 0.05)
    assert settings(bounds=(-5, 5)) == settings(bounds="[-5,5]") == (0.5, 0.1)
    assert settings(bounds=np.array([-5, 5]), sigma=0.2) == (0.2, 0.1)


@pytest.mark.parametrize("given", [([0, 0, 0], [1, 2, 3]), (0, np.arange(1, 4)), "[0,[1,2,3]]"])
def test_an_end_may_have_a_value_for_each_gene(given):
    assert evo.GeneticAlgorithm(genes=3, pop=4, bounds=given).bounds == (0, 0, 0, 1, 2, 3)


@pytest.mark.parametrize("kind", SEARCHES.values())
@pytest.mark.parametrize(
    "given", [(1, 0), 3, (0, 1, 2), (0, np.inf), (0, np.nan), ([0, 0], 1), [(0, 1)] * 3, ([], 1)]
)
def test_bad_bounds_are_refused(kind, given):
    with pytest.raises(evo.InputError, match="bounds"):
        kind(genes=3, pop=4, bounds=given)


def test_what_cannot_keep_to_bounds_says_why():
    with pytest.raises(evo.InputError, match="wiring"):
        plan_run({"algo": "neat", "algo.bounds": [-1, 1]})
    with pytest.raises(evo.InputError, match="no use for init_sigma"):
        evo.GeneticAlgorithm(genes=3, pop=4, bounds=(0, 1), init_sigma=2)
    with pytest.raises(evo.InputError, match="Scale the genes"):
        evo.CMAES(genes=3, pop=4, bounds=(0, 1e30))


def test_own_operators_and_adopted_genomes_keep_to_the_bounds():
    ga = evo.GeneticAlgorithm(genes=5, pop=8, bounds=(LOW, HIGH), mutation=lambda x, rng: x + 1e4)
    ga.adopt(np.zeros((3, 5), np.float32), np.zeros(3))
    assert advance(ga, 3, distance).generation == 3


def test_an_own_operator_is_given_bounds_only_if_there_are_any():
    def to_the_top(genomes, rng, bounds=(0, 7)):
        _, high = bounds
        return 0 * genomes + high

    for bounds, expected in (((), [7, 7, 7]), ((0, [1, 2, 3]), [1, 2, 3])):
        ga = evo.GeneticAlgorithm(
            genes=3, pop=4, start=np.zeros(3), bounds=bounds, mutation=to_the_top
        )
        assert ga.ask()[-1].tolist() == expected


def test_a_subclass_keeps_its_own_step_sizes():
    class Timid(evo.CMAES):
        sigma = 0.01
        init_sigma = 0.0

    assert Timid(genes=2, pop=4, bounds=(0, 10)).candidates().tolist() == [[5, 5]]
    assert Timid(genes=2, pop=4, bounds=(0, 10), init_sigma=1).sigma == 0.01


def test_a_large_generation_is_folded_as_a_whole_one():
    bounded = evo.EvolutionStrategy(genes=9000, pop=8, bounds=(0, 1), start=np.full(9000, 0.5))
    free = evo.EvolutionStrategy(genes=9000, pop=8, sigma=0.05, start=np.full(9000, 0.5))
    assert bounded.ask().tobytes() == np.float32(Bounds.of((0, 1), 1).fold(free.ask())).tobytes()


@pytest.mark.parametrize(
    "keys", [{"algo": "cma"}, {"algo": "es"}, {"islands": 2, "migrate": {"every": 1, "count": 1}}]
)
def test_a_run_saves_its_bounds_and_resumes_with_them(keys, tmp_path):
    keys = TINY | keys | {"algo.bounds": (-0.25, 0.5)}
    whole = evo.train(**keys, generations=4, out=tmp_path / "whole")
    evo.train(**keys, generations=2, out=tmp_path / "parts")
    parts = evo.train(resume=tmp_path / "parts", generations=4)
    assert whole.best.genome.tobytes() == parts.best.genome.tobytes()
    assert is_within(whole.best.genome, -0.25, 0.5)
    saved = yaml.safe_load((tmp_path / "parts/config.yaml").read_text())
    assert saved["algo"]["bounds"] == [-0.25, 0.5]
    narrow = TINY | {"algo.bounds": (0, 0.1), "generations": 1, "out": tmp_path / "narrow"}
    assert is_within(evo.train(**narrow, init=tmp_path / "whole").best.genome, 0, 0.1)
