"""Emulated GPUs as Ray's workers. Ray runs in child processes here, all on loopback."""

import json
import socket
from pathlib import Path

import pytest

import evo
from tests.support.cluster import Cluster
from tests.support.gpu import environment
from tests.support.runs import TINY, outcome, python, start

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("gpu"),
    pytest.mark.usefixtures("emulated_gpu"),
]

WORDS = [*(f"{key}={value}" for key, value in TINY.items()), "generations=4", "device=gpu"]

LOSE_A_WORKER = """
import json, os, signal
from contextlib import nullcontext
from pathlib import Path
import psutil
from evo.backends.gpu import count_gpus
from evo.backends.task import CALLS, Shared
from evo.training.listeners.base import Listener
from evo.training.plan import plan_run
from evo.training.train import train
from tests.support.gpu import counters
from tests.support.runs import TINY, wait_until

def facts():
    return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"], count_gpus(), counters().launches

def ask_all():
    return [one.submit(CALLS, facts, 1, Shared()).result() for one in backend.workers()]

class Kills(Listener):
    def update(self, now):
        if now.generations == 2:
            seen["before"] = ask_all()
            os.kill(seen["before"][0][0], signal.SIGKILL)

plan, seen = plan_run(TINY | {"generations": 4, "device": "gpu"}), {}
with plan.launcher() as backend:
    wait_until(lambda: backend.cores() == 2)
    train(plan, Path("run"), [Kills()], launcher=nullcontext(backend))
    wait_until(lambda: backend.cores() == 2)
    seen["after"] = ask_all()
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in family for socket in process.net_connections("inet")]
seen["addresses"] = [end.ip for one in sockets for end in (one.laddr, one.raddr) if end]
print(json.dumps(seen | {"driver": counters().launches}))
"""


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    return outcome(evo.train(**TINY, generations=4, out=tmp_path_factory.mktemp("cpu")).path)


def test_each_gpu_is_an_actor_and_a_lost_one_is_replaced(on_cpu):
    printed = python("-c", LOSE_A_WORKER, **environment(count=2))
    seen = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    assert outcome("run") == on_cpu
    for actors in (seen["before"], seen["after"]):
        assert sorted(actor[1:3] for actor in actors) == [["0", 1], ["1", 1]]
    assert len({actor[0] for actor in seen["before"] + seen["after"]}) == 3
    assert all(launches for *_, launches in seen["before"])
    assert seen["driver"] == 0
    assert set(seen["addresses"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert evo.Run("run").summary["played"] == {"ray": 1.0}


def test_a_typed_ray_shares_even_one_gpu_among_the_jobs_of_a_sweep(on_cpu, emulated_gpu):
    python("-m", "evo.run", "-m", *WORDS, "seed=0,1", "backend=ray", "out=study")
    assert outcome("study/seed=0") == on_cpu
    summary = evo.Run("study/seed=1").summary
    hardware = [summary[key] for key in ("backend", "device", "workers", "gpus")]
    assert hardware == ["ray", "gpu", 1, [emulated_gpu.name]]


WITHOUT_BINDINGS = """
import sys
sys.modules["cuda"] = None
from evo.run import main
sys.exit(main(sys.argv[1:]))
"""
DEMAND = """
import os, ray
from tests.support.runs import wait_until
from evo.backends.ray.join import joined
with joined(os.environ["HEAD"], "HEAD"):
    wait_until(lambda: len(ray.util.placement_group_table()) == 3)
    print([group["bundles"][0] for group in ray.util.placement_group_table().values()])
"""


def test_a_cluster_is_asked_for_gpus_and_the_driver_needs_none(on_cpu):
    with Cluster() as cluster:
        cluster.add("head")
        words = ["-c", WITHOUT_BINDINGS, *WORDS, f"backend.address={cluster.address}"]
        run = start(*words, "workers=3", "out=run", **cluster.environment)
        try:
            assert any("The Ray cluster has no GPU. Waiting" in line for line in run.stderr)
            asked = python("-c", DEMAND, HEAD=cluster.address, **cluster.environment)
            assert str([{"GPU": 1.0}] * 3) in asked
            cluster.add("good", gpus=1)
            out, errors = run.communicate(timeout=180)
        finally:
            run.kill()
        assert run.returncode == 0, out + errors
        assert "on backend=ray with 1 GPU (" in out
        assert outcome("run") == on_cpu

        cluster.add("bad", gpus=1, **environment(count=0))
        run = start(*words, "out=refused", **cluster.environment)
        _, errors = run.communicate(timeout=180)
        assert run.returncode == 2
        assert f"A worker on {socket.gethostname()} cannot use its GPU: " in errors
        assert not Path("refused").exists()
