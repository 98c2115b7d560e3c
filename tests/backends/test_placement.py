"""How many cores are used, and where."""

import collections
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo.backends import cores
from evo.backends.ray.placement import Place, choose_places


def test_a_compiled_game_gets_an_actor_a_node_and_a_game_in_python_one_a_core():
    free = {"a": 3, "b": 1, "full": 0}
    assert choose_places(free, {}, None, None) == [Place("a", 3), Place("b", 1)]
    assert choose_places(free, {}, None, 1) == [Place("a", 1)] * 3 + [Place("b", 1)]


def test_a_number_of_workers_is_spread_over_the_nodes():
    assert choose_places({"a": 8, "b": 8}, {}, 6, None) == [Place("a", 3), Place("b", 3)]
    assert choose_places({"a": 5, "new": 8}, {"a": 3}, 6, None) == [Place("new", 3)]


@given(
    st.dictionaries(st.sampled_from("abcde"), st.integers(0, 20)),
    st.dictionaries(st.sampled_from("abcde"), st.integers(0, 20)),
    st.none() | st.integers(1, 80),
    st.none() | st.integers(1, 8),
)
def test_actors_take_what_is_wanted_and_only_what_is_free(free, held, wanted, cores_each):
    taken = collections.Counter()
    for node, size in choose_places(free, held, wanted, cores_each):
        assert 1 <= size <= (cores_each or free[node])
        taken[node] += size
    assert all(taken[node] <= free[node] for node in taken)
    missing = 10**6 if wanted is None else max(wanted - sum(held.values()), 0)
    assert taken.total() == min(missing, sum(free.values()))


@pytest.mark.parametrize(
    ("files", "usable"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000\n"}, 16),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"cpu.max": "6400000 100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
    ],
)
def test_a_containers_quota_limits_the_cores(files, usable, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    assert cores.usable_cores() == usable
