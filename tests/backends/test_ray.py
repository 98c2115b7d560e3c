"""Ray runs in child processes here, and is only ever started by the product."""

import json

import pytest

import evo
from evo.backends import launch
from evo.backends.ray.join import reason_of
from evo.run import main
from tests.support.runs import SMALL_WORDS, outcome, python

INSPECT = """
import json, os, signal
import numpy as np, psutil
from evo.backends.launch import Ray, launch
from evo.policies.kinds import agent_player
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from games.core.random_agent import RandomAgent
from tests.support.toys import PlainStones

class Tells(PlainStones):
    stats = ("score", "steps", "process", "home")
    def measure(self, state, tables, out):
        out[:] = state.score, state.steps, os.getpid(), os.environ["HOME"] == home

os.environ.update(RAY_AUTH_MODE="disabled", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="1")
before = dict(os.environ)
with launch(Ray(fallback=False), 1):  # The second cluster finds Ray imported, and set back.
    pass
import ray
from ray._private.authentication.authentication_utils import is_token_auth_enabled
is_set_back = ray._private.ray_constants.ENABLE_RAY_CLUSTER
home, game = os.environ["HOME"], Tells()
player, work = agent_player(RandomAgent(game=game)), (np.zeros((40, 0)), np.arange(3))
with launch(Ray(fallback=False), 2) as backend:
    evaluator = Evaluator(backend)
    evaluator.prepare(player)
    stats = evaluator.evaluate(Request(player, *work)).stats
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in family for socket in process.net_connections("inet")]
    programs = " ".join(word for process in family[1:] for word in process.cmdline()[:3])
    os.kill(int(stats["process"][0, 0]), signal.SIGKILL)
    again = evaluator.evaluate(Request(player, *work)).stats
    handler = signal.getsignal(signal.SIGTERM)
    needs_token = is_token_auth_enabled()
print(json.dumps({
    "workers": len(set(stats["process"].ravel()) - {os.getpid()}),
    "listening": [socket.laddr.ip for socket in sockets if socket.status == "LISTEN"],
    "addresses": [end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end],
    "programs": programs,
    "home_restored": bool(stats["home"].all()) and os.environ["HOME"] == home,
    "same_after_kill": bool((again["score"] == stats["score"]).all()),
    "needs_token": [needs_token, is_token_auth_enabled()],
    "variables_restored": is_set_back and dict(os.environ) == before | {"RAY_CLIENT_MODE": "0"},
    "handler_restored": handler == signal.SIG_DFL,
}))
"""


@pytest.mark.slow
def test_embedded_ray_plays_in_several_processes_on_loopback_only():
    seen = json.loads(next(line for line in python("-c", INSPECT).splitlines() if line[:1] == "{"))
    assert seen["workers"] == 2
    assert len(seen["listening"]) >= 4
    assert set(seen["addresses"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "log_monitor.py" in seen["programs"]  # It brings what a user's code prints.
    assert "dashboard.py" not in seen["programs"]
    assert "/monitor.py" not in seen["programs"]
    assert seen["home_restored"]
    assert seen["same_after_kill"]
    assert seen["handler_restored"]
    assert seen["needs_token"] == [True, False]
    assert seen["variables_restored"]


HAND_OVER = """
from contextlib import nullcontext
from pathlib import Path
from evo.backends.ray.cluster import EmbeddedCluster
from evo.training.listeners.base import Listener
from evo.training.plan import plan_run
from evo.training.train import train
from tests.support.runs import SMALL, wait_until

connect, generations = EmbeddedCluster.connect, []
def connect_after_the_third_generation(cluster):
    wait_until(lambda: 3 in generations)
    connect(cluster)
EmbeddedCluster.connect = connect_after_the_third_generation

class WaitsForRay(Listener):
    def update(self, now):
        generations.append(now.generations)
        if now.generations == 3:
            wait_until(lambda: backend.workers()[0].kind == "ray")

plan = plan_run(SMALL | {"generations": 8, "workers": 2})
with plan.launcher() as backend:
    train(plan, Path("run"), [WaitsForRay()], launcher=nullcontext(backend))
    print([worker.cores for worker in backend.workers()])
"""


@pytest.mark.slow
def test_the_default_plays_on_threads_until_ray_is_up_and_then_on_one_actor(small_run):
    assert python("-c", HAND_OVER).splitlines()[-1] == "[2]"
    summary = evo.Run("run").summary
    assert summary["backend"] == "ray"
    assert 0 < summary["played"]["local"] < 1
    assert sum(summary["played"].values()) == pytest.approx(1, abs=0.001)
    assert outcome("run") == outcome(small_run.path)


OWN_KERNELS = """
import evo
from tests.support.toys import Stones
as_by_default = {"name": "ray", "fallback": True}
evo.train(game=Stones, pop=8, generations=2, workers=1, backend=as_by_default, out="run")
"""


@pytest.mark.slow
def test_a_users_kernels_wait_for_ray_and_never_play_in_the_driver():
    python("-c", OWN_KERNELS)  # On threads, this run would be over long before Ray is up.
    assert evo.Run("run").summary["played"] == {"ray": 1}


WAITING = """
import logging, os, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import psutil
from evo.backends.launch import Ray, launch
from evo.backends.ray import pool
from tests.support.runs import wait_until

def process_of_another_pool():
    with launch(Ray(), 1) as backend:
        return backend.call(os.getpid)

def after_warning(text):
    wait_until(lambda: text in Path("log").read_text())
    time.sleep(1)  # Long enough to repeat it.

threads = ThreadPoolExecutor()
with launch(Ray(fallback=False), 1) as backend:  # Its actor holds the cluster's only CPU.
    logging.getLogger("evo").addHandler(logging.FileHandler("log"))
    pool._WARN_SECONDS, pool._MOST_SPARES = 0.5, 0
    actor = psutil.Process(backend.call(os.getpid))
    actor.suspend()
    answer = threads.submit(backend.call, os.getpid)
    after_warning("to answer")
    actor.resume()
    assert answer.result() == actor.pid

    answer = threads.submit(process_of_another_pool)
    after_warning("free CPU")
    backend.dispatcher.pool.close()
    assert answer.result() != actor.pid
"""


@pytest.mark.slow
def test_a_pool_says_once_what_it_is_waiting_for_and_then_goes_on(tmp_path):
    python("-c", WAITING)
    assert (tmp_path / "log").read_text().splitlines() == [
        "Waiting for a Ray worker to answer.",
        "Waiting for a free CPU in the Ray cluster.",
    ]


STOPPED_WORKER = """
import psutil
import numpy as np
from evo.backends.launch import Ray, launch
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.training.plan import plan_run
from tests.support.runs import SMALL

config = plan_run(SMALL).config
work = config.new_algorithm().ask(), np.arange(3)
with launch(Ray(fallback=False), 2, [config.player]) as backend:
    evaluator, request = Evaluator(backend), Request(config.player, *work)
    before = evaluator.evaluate(request).measures
    family = psutil.Process().children(recursive=True)
    (actor,) = [one for one in family if "ray::Actor" in " ".join(one.cmdline())]
    actor.suspend()
    print((evaluator.evaluate(request).measures == before).all(), actor.status())
"""


@pytest.mark.slow
def test_a_spare_takes_over_when_the_only_actor_is_stopped():
    assert python("-c", STOPPED_WORKER).splitlines()[-1] == "True stopped"


def test_a_message_about_versions_keeps_the_versions():
    error = RuntimeError(
        "Version mismatch: The cluster was started with:\n    Ray: 2.61.0\n    Python: 3.12.1\n"
        "This process on node 127.0.0.1 was started with:\n    Ray: 2.62.0\n    Python: 3.11.7\n"
    )
    reason = reason_of(error)
    assert "\n" not in reason
    assert all(version in reason for version in ("2.61.0", "3.12.1", "2.62.0", "3.11.7"))


def test_a_ray_that_was_imported_without_the_settings_is_not_started():
    script = """
import sys, types
sys.modules["ray"] = types.SimpleNamespace(is_initialized=lambda: False)  # It has no `init`.
from evo.backends.ray.cluster import EmbeddedCluster
try:
    EmbeddedCluster(1)
except RuntimeError as error:
    print(error)
"""
    assert "imported without the settings" in python("-c", script)


@pytest.fixture
def broken_ray(monkeypatch):
    def fail(*_):
        raise RuntimeError("no room for sockets\nand a long story")

    monkeypatch.setattr(launch, "EmbeddedCluster", fail)


def test_the_default_falls_back_with_one_line(broken_ray, capsys, tmp_path):
    assert main([*SMALL_WORDS, "generations=1", "out=run"]) == 0
    warning = "warning: Ray could not start (no room for sockets); using backend=local.\n"
    assert capsys.readouterr().err == warning
    assert json.loads((tmp_path / "run/summary.json").read_text())["backend"] == "local"


def test_an_explicit_ray_fails_and_leaves_nothing(broken_ray, capsys, tmp_path):
    assert main([*SMALL_WORDS, "backend=ray", "out=run"]) == 2
    assert "backend=ray could not start: no room for sockets" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_failed_start_leaves_a_users_folder_and_a_run_as_they_were(
    broken_ray, small_run, tmp_path
):
    (tmp_path / "mine").mkdir()
    assert main(["backend=ray", "out=mine"]) == main(["backend=ray", "out=mine/x/y"]) == 2
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]
    before = {path: path.read_bytes() for path in small_run.path.glob("[a-z]*.*")}
    assert main([f"resume={small_run.path}", "backend=ray", "generations=9"]) == 2
    assert before == {path: path.read_bytes() for path in small_run.path.glob("[a-z]*.*")}
