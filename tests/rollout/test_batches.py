import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo.backends.launch import Local, launch
from evo.rollout.arena import Arena
from evo.rollout.batches import cut
from evo.rollout.seeds import RANGES, held_out_seeds, training_seeds


@given(
    st.integers(1, 400), st.integers(1, 400), st.integers(1, 9), st.floats(0, 200), st.booleans()
)
def test_batches_cover_every_episode_once(genomes, seeds, workers, calls, fine):
    played = np.zeros((genomes, seeds))
    for batch in cut(np.zeros((genomes, 3)), seeds, workers, calls, fine):
        assert played[batch].size
        played[batch] += 1
    assert (played == 1).all()


@pytest.mark.parametrize(("pop", "workers"), [(100, 2), (100, 16), (1000, 16), (1000, 200)])
@pytest.mark.parametrize("long_share", [0.01, 0.1, 0.5])
def test_workers_finish_together_when_episodes_differ_a_hundredfold(pop, workers, long_share):
    lengths = np.where(np.arange(pop) < pop * long_share, 100, 1)[:, None] * np.ones(5)
    busy_until = np.zeros(workers)
    for batch in cut(np.zeros((pop, 3)), 5, workers, 100, False):
        busy_until[busy_until.argmin()] += lengths[batch].sum()
    assert busy_until.max() <= 1.1 * lengths.sum() / workers + 500  # One long genome


def test_a_huge_population_goes_in_batches_of_bounded_size():
    genomes = np.broadcast_to(np.float32(0), (100_000, 623))
    assert max(len(rows) for rows, _ in cut(genomes, 5, 2, 1, False)) * 623 * 4 <= 8 * 2**20


def test_a_failure_in_a_worker_reaches_the_caller(small_run):
    with launch(Local(), 2) as backend, pytest.raises(ValueError, match="Expected genomes"):
        Arena(backend, small_run.best.player).play(np.zeros((9, 1)), np.arange(2))


def test_the_three_ranges_are_disjoint_and_32_bit():
    spans = list(RANGES.values())
    assert all(low.stop <= high.start for low, high in itertools.pairwise(spans))
    assert spans[-1].stop == 2**32


@given(st.integers(0, 2**64 - 1), st.integers(0, 10**6))
def test_each_stream_keeps_to_its_range(seed, generation):
    streams = {split: held_out_seeds(split, 50, seed) for split in ("val", "test")}
    streams["train"] = training_seeds(seed, generation, 50)
    for split, seeds in streams.items():
        assert len(set(seeds)) == 50
        assert all(int(one) in RANGES[split] for one in seeds)
    assert set(streams["train"]) != set(training_seeds(seed, generation + 1, 50))


def test_sets_of_test_episodes_do_not_overlap():
    assert (
        len(np.unique([held_out_seeds("test", 10_000, number) for number in range(50)])) == 500_000
    )
