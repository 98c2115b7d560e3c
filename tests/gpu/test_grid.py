from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from evo.rollout.gpu.grid import Tuning, grid_for

H100 = SimpleNamespace(multiprocessors=132, shared_bytes=228 * 1024)
SNAKE_BYTES = 2512


@settings(max_examples=300)
@given(
    multiprocessors=st.integers(1, 200),
    kilobytes=st.sampled_from([64, 96, 100, 164, 228]),
    genomes=st.integers(1, 10**6),
    seeds=st.integers(1, 1000),
    place_bytes=st.sampled_from([0, 16, SNAKE_BYTES, 4816]),
    most_threads=st.integers(1, 10**7),
)
def test_every_grid_fits_its_gpu_and_can_form_a_team(
    multiprocessors, kilobytes, genomes, seeds, place_bytes, most_threads
):
    gpu = SimpleNamespace(multiprocessors=multiprocessors, shared_bytes=1024 * kilobytes)
    grid = grid_for(gpu, Tuning(), genomes, seeds, place_bytes, most_threads)
    assert 1 <= grid.team <= grid.width <= 32 and 1 <= grid.places <= grid.width
    assert 1 <= grid.warps * grid.width <= most_threads
    assert grid.warps <= 8 * multiprocessors
    assert grid.shared_bytes == grid.places * place_bytes <= 48 * 1024
    assert 0 < grid.shared_share <= 1


def test_a_small_job_starts_all_its_episodes_at_once_in_narrow_warps():
    assert grid_for(H100, Tuning(), 1000, 5, SNAKE_BYTES, 10**6)[:4] == (1000, 5, 5, 1)
    assert grid_for(H100, Tuning(), 1, 1000, SNAKE_BYTES, 10**6)[:4] == (1000, 1, 1, 1)


def test_a_large_job_fills_each_warp():
    assert grid_for(H100, Tuning(), 100_000, 5, SNAKE_BYTES, 10**6)[:4] == (1053, 32, 5, 8)
