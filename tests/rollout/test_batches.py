import functools
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evo
from evo.backends.dispatcher import backend_on
from evo.backends.launch import Local, launch
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.policies.kinds import agent_player
from evo.rollout.batches import cut, dealing_order, rectangles
from evo.rollout.rollout import Rollout
from evo.rollout.seeds import held_out_seeds, seed_ranges, training_seeds
from evo.rollout.stats import StatTable
from evo.rollout.sums import Sums
from evo.training.plan import plan_run
from games.core.random_agent import RandomAgent
from tests.support.players import play_on
from tests.support.runs import SMALL
from tests.support.workers import FakePool, FakeWorker


@functools.cache
def player_for(loop):
    if loop == "single":
        return agent_player(RandomAgent(game=player_for("lane").game))
    return plan_run(SMALL | ({"net.hidden": [40, 40]} if loop == "row" else {})).config.player


@given(
    st.integers(1, 400),
    st.integers(1, 400),
    st.integers(1, 9),
    st.floats(0, 200),
    st.integers(20, 10**6),
)
def test_batches_cover_every_episode_once(genomes, seeds, workers, calls, largest):
    played = np.zeros((genomes, seeds))
    for batch in cut(range(played.size), seeds, workers, calls, largest):
        (places,) = rectangles(batch, seeds)
        block = played[places]
        assert block.size == len(batch) > 0
        block += 1
    assert (played == 1).all()


@pytest.mark.parametrize(("pop", "workers"), [(100, 2), (100, 16), (1000, 16), (1000, 200)])
@pytest.mark.parametrize("long_share", [0.01, 0.1, 0.5])
def test_workers_finish_together_when_episodes_differ_a_hundredfold(pop, workers, long_share):
    lengths = np.repeat(np.where(dealing_order(pop) < pop * long_share, 100, 1), 5)
    busy_until = np.zeros(workers)
    for batch in cut(range(5 * pop), 5, workers, calls=100, largest=5 * pop):
        busy_until[busy_until.argmin()] += lengths[batch].sum()
    assert busy_until.max() <= 1.1 * lengths.sum() / workers + 500  # One long genome


@given(st.integers(1, 9), st.integers(0, 60), st.integers(0, 60))
def test_any_run_of_episodes_is_at_most_three_rectangles(seeds, start, count):
    numbers = np.arange(120 * seeds).reshape(-1, seeds)
    parts = [numbers[places].ravel() for places in rectangles(range(start, start + count), seeds)]
    assert [number for part in parts for number in part] == list(range(start, start + count))
    assert len(parts) <= 3


def test_a_huge_population_is_played_where_it_lies(small_run):
    player = small_run.best.player
    genomes = np.zeros((10_000, player.genes), np.float32)
    with launch(Local(), 2) as backend:
        tracemalloc.start()
        play_on(backend, player, genomes, np.arange(1))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < genomes.nbytes / 4


@pytest.mark.parametrize("loop", ["lane", "row", "single"])
@settings(max_examples=12)
@given(genomes=st.integers(1, 50), seeds=st.integers(1, 70), cores=st.integers(2, 9))
def test_threads_share_out_every_episode(loop, genomes, seeds, cores):
    player = player_for(loop)
    work = np.random.default_rng(0).normal(size=(genomes, player.genes)), np.arange(seeds)
    with launch(Local(), cores) as backend:
        evaluator = Evaluator(backend)
        for _ in range(2):  # It is cut in another way once it has been timed.
            measures = evaluator.evaluate(Request(player, *work)).measures
            assert (measures == Rollout(player).play(*work)).all()


@pytest.mark.parametrize("genomes", [400, 401])
def test_sums_stand_in_for_stats_that_nobody_reads(genomes):
    config = plan_run({"game": "maze", "game.max_steps": 5, "pop": genomes}).config
    request = Request(config.player, config.new_algorithm().ask(), np.arange(3), needs_stats=False)
    with launch(Local(), 1) as backend:
        whole = Evaluator(backend, config.scorer).evaluate(request._replace(needs_stats=True))
    with backend_on(FakePool([FakeWorker(cores) for cores in (1, 2, 3)])) as backend:
        summed = Evaluator(backend, config.scorer).evaluate(request)
    assert isinstance(summed.measured, Sums)
    assert summed.sums.means(3 * genomes) == whole.sums.means(3 * genomes)
    assert summed.sums.best_score == whole.stats["score"].mean(axis=1).max()
    assert (summed.values == whole.values).all() and summed.steps == whole.steps
    plain_means = {name: values.mean() for name, values in whole.stats.items()}
    assert summed.sums.means(3 * genomes) == pytest.approx(plain_means, rel=1e-12)


def test_a_fitness_that_is_not_finite_is_explained_without_the_stats():
    config = plan_run(SMALL | {"pop": 200, "fitness": "log(fruits)"}).config
    request = Request(config.player, config.new_algorithm().ask(), np.arange(2), needs_stats=False)
    explained = pytest.raises(evo.InputError, match=r"gave -inf for an episode with .*fruits=0")
    with backend_on(FakePool([FakeWorker()])) as backend, explained:
        Evaluator(backend, config.scorer).evaluate(request)


@pytest.mark.parametrize("formula", ["squared", "exp(steps / 37) ** 1.7 - log(1 + fruits) / steps"])
@settings(max_examples=15)
@given(genomes=st.integers(1, 41), seeds=st.integers(1, 7), cores=st.integers(1, 9))
def test_workers_score_as_the_driver_would(formula, genomes, seeds, cores):
    config = plan_run(SMALL | {"fitness": formula}).config
    with launch(Local(), cores) as backend:
        request = Request(config.player, config.new_algorithm().ask()[:genomes], np.arange(seeds))
        played = Evaluator(backend, config.scorer).evaluate(request)
    on_driver = config.fitness(StatTable(config.player.game.stats, played.measures))
    assert played.values.tobytes() == on_driver.tobytes()


def test_a_users_fitness_function_sees_the_whole_generation():
    shapes = set()

    def relative(stats):
        shapes.add(stats.score.shape)
        return stats.score - stats.score.mean()

    evo.train(**SMALL, fitness=relative, generations=1, workers=3)
    assert (SMALL["pop"], SMALL["episodes"]) in shapes


def test_a_failure_in_a_worker_reaches_the_caller(small_run):
    with launch(Local(), 2) as backend, pytest.raises(ValueError, match="Expected genomes"):
        play_on(backend, small_run.best.player, np.zeros((9, 1)), np.arange(2))


def test_the_three_ranges_are_disjoint_and_32_bit():
    spans = list(seed_ranges().values())
    assert all(low.stop <= high.start for low, high in itertools.pairwise(spans))
    assert spans[-1].stop == 2**32


@given(st.integers(0, 2**64 - 1), st.integers(0, 10**6))
def test_each_stream_keeps_to_its_range(seed, generation):
    streams = {split: held_out_seeds(split, 50, seed) for split in ("val", "test")}
    streams["train"] = training_seeds(seed, generation, 50)
    for split, seeds in streams.items():
        assert len(set(seeds)) == 50
        assert all(int(one) in seed_ranges()[split] for one in seeds)
    assert set(streams["train"]) != set(training_seeds(seed, generation + 1, 50))


def test_sets_of_test_episodes_do_not_overlap():
    assert (
        len(np.unique([held_out_seeds("test", 10_000, number) for number in range(50)])) == 500_000
    )
