"""One cluster serves these tests, in the order of this file."""

import json
import shutil
import socket
from pathlib import Path

import pytest

import evo
from tests.support.cluster import Cluster, free_port
from tests.support.runs import ROOT, outcome, python, start, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

GAME = """
import os, random, time
from pathlib import Path
import games

class Eyes(games.Observer):
    features = ("place",)
    def observe(self, state, tables, memory, rows):
        rows[0] = state.place

class Walk(games.Game):
    actions, observers, max_steps = ("left", "right"), (Eyes,), 10
    def reset(self, state, tables, seed):
        import beside
        state.rng, state.place, state.score, state.steps = random.Random(seed), beside.START, 0, 0
        if (node := os.environ.get("NODE")) and seed > 100:  # A rehearsal has low seeds.
            (SIGNS / node).touch()
            if (SIGNS / f"hang {node}").exists():
                (SIGNS / "hanging").touch()
                time.sleep(1000)
    def step(self, state, tables, action):
        state.place += 2 * action - 1 + state.rng.gauss(0, 1)
        state.score -= abs(state.place)
        state.steps += 1
        return True

def patient(stats):
    if not (SIGNS / "hurry").exists():
        time.sleep(0.5)
    return stats["score"]
"""
KEYS = {"pop": 24, "episodes": 2, "generations": 150, "val.episodes": 4, "test.episodes": 20}


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.add("head")
        yield cluster


def finish(process):
    out, errors = process.communicate(timeout=120)
    return process.returncode, out + errors


def test_a_run_that_loses_a_node_and_gains_one_ends_with_the_same_bytes(cluster, tmp_path):
    signs, code = tmp_path / "signs", tmp_path / "code"
    signs.mkdir()
    code.mkdir()
    (code / "walk.py").write_text(f"{GAME}\nSIGNS = Path({str(signs)!r})\n")
    (code / "beside.py").write_text("START = 3\n")
    keys = KEYS | {"game": "code/walk.py:Walk", "fitness": "code/walk.py:patient"}
    cluster.add("one")
    cluster.add("two")
    words = [f"{key}={value}" for key, value in keys.items()]
    run = start(
        "-m",
        "evo.run",
        *words,
        f"backend.address={cluster.address}",
        "out=ray",
        **cluster.environment,
    )
    try:
        wait_until(lambda: all((signs / name).exists() for name in ("head", "one", "two")), run)
        code.rename("hidden")  # A node that joins now can only have what is sent to it.
        (signs / "hang two").touch()
        wait_until((signs / "hanging").exists, run)
        cluster.kill("two")
        cluster.add("three")
        wait_until((signs / "three").exists, run)
        (signs / "hurry").touch()
        status, text = finish(run)
    finally:
        run.kill()
    assert status == 0, text
    summary = json.loads(Path("ray/summary.json").read_text())
    assert (summary["backend"], summary["workers"], summary["nodes"]) == ("ray", 3, 4)
    Path("hidden").rename(code)
    assert outcome("ray") == outcome(evo.train(**keys, out="local"))


def test_a_program_that_has_called_ray_init_keeps_its_cluster(cluster):
    script = """
import ray, evo
from tests.support.toys import PlainStones
ray.init()
keys = dict(game=PlainStones, agent="random", episodes=40)
print(evo.evaluate(**keys, backend="ray", workers=1).score == evo.evaluate(**keys).score)
print(ray.is_initialized())
"""
    out = python("-c", script, RAY_ADDRESS=cluster.address, **cluster.environment)
    assert out.split()[-2:] == ["True", "True"]


def test_an_autoscaler_is_shown_no_demand_unless_more_workers_are_asked_for(cluster):
    script = """
import ray
from evo.backends.launch import Ray, launch
from tests.support.runs import wait_until
ray.init()
def demand():
    actors = ray._private.state.actors().values()
    groups = ray.util.placement_group_table().values()
    waiting_actors = sum(actor["State"] == "PENDING_CREATION" for actor in actors)
    return waiting_actors + sum(group["state"] == "PENDING" for group in groups)
cpus = int(ray.cluster_resources()["CPU"])
with launch(Ray(), "auto") as backend:
    wait_until(lambda: backend.cores() == cpus)
    print(demand())
with launch(Ray(), cpus + 2) as backend:
    wait_until(lambda: backend.cores() == cpus and demand() == 2)
    print(demand())
wait_until(lambda: demand() == 0)
"""
    out = python("-c", script, RAY_ADDRESS=cluster.address, **cluster.environment)
    assert out.split()[-2:] == ["0", "2"]


def test_a_program_can_join_its_cluster_between_two_embedded_ones(cluster):
    script = """
import os, sys
from evo.backends.launch import Ray, launch
before = dict(os.environ)
for address in ("local", sys.argv[1], "local"):
    with launch(Ray(address=address, fallback=False), 1):
        import ray
        is_theirs = ray.get_runtime_context().gcs_address == sys.argv[1]
        print(is_theirs, os.environ["RAY_AUTH_TOKEN"] == before["RAY_AUTH_TOKEN"])
    print(dict(os.environ) == before | {"RAY_CLIENT_MODE": "0"})  # Importing Ray adds that.
"""
    users = cluster.environment | {"RAY_worker_niceness": "3", "PYTHONBREAKPOINT": "0"}
    out = python("-c", script, cluster.address, **users)
    assert " ".join(out.split()[-9:]) == "False True True True True True False True True"


def test_a_wrong_token_is_a_clear_error(cluster):
    wrong = cluster.environment | {"RAY_AUTH_TOKEN": "0" * 64, "RAY_ADDRESS": cluster.address}
    status, text = finish(start("-m", "evo.run", "out=run", **wrong))
    assert status == 2
    assert f"RAY_ADDRESS={cluster.address} cannot be joined" in text
    assert not Path("run").exists()


def test_a_worker_with_another_version_is_a_clear_error(cluster, tmp_path):
    for name in ("evo", "games"):
        shutil.copytree(ROOT / name, tmp_path / "old" / name)
    (tmp_path / "old/evo/version.py").write_text('__version__ = "0.0.7"\n')
    cluster.add("old", PYTHONPATH=str(tmp_path / "old"))
    run = start("-m", "evo.run", "minutes=2", RAY_ADDRESS=cluster.address, **cluster.environment)
    status, text = finish(run)
    cluster.kill("old")
    assert status == 2
    assert "has another version of evo-games: 0.0.7" in text


@pytest.mark.parametrize("form", ["127.0.0.1:{port}", "127.0.0.1", "ray://127.0.0.1:{port}"])
def test_a_closed_port_or_a_bad_address_is_refused_and_nothing_falls_back(form):
    address = form.format(port=free_port())
    with pytest.raises(evo.InputError, match=r"backend\.address=.* cannot be joined"):
        evo.train(backend={"address": address}, out="run")
    assert not Path("run").exists()


def test_an_address_that_stays_silent_is_given_up():
    script = """
import sys, evo.backends.ray.join, evo.run
evo.backends.ray.join._JOIN_SECONDS = 1
sys.exit(evo.run.main(sys.argv[1:]))
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"backend.address=127.0.0.1:{silent.getsockname()[1]}"
        status, text = finish(start("-c", script, address, **Cluster().environment))
    assert status == 2
    assert "no Ray head answered" in text
