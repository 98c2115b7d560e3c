"""Real `ray start` nodes, on hosts that are network namespaces with no route out."""

import os
import shutil
import subprocess
import sys

import pytest

import evo
from experiments.hosts import sandboxed
from tests.support.runs import ROOT, SMALL_WORDS, outcome

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

RECIPE = """
import sys
from pathlib import Path
from experiments.hosts import make_hosts

Path("home").mkdir()
head, *nodes = make_hosts(["head", "one", "two"], Path("home").resolve())
on_head, on_others, run = sys.argv[1:]
head.run(on_head)
for node in nodes:
    node.run(on_others.replace("HEAD", head.address))
head.run(run)
"""


@pytest.fixture(autouse=True)
def needs_namespaces():
    can_make_them = (
        all(map(shutil.which, ["unshare", "ip"]))
        and subprocess.run(sandboxed("ip", "link"), capture_output=True, check=False).returncode
        == 0
    )
    if not can_make_them and not os.environ.get("REQUIRE_NAMESPACES"):
        pytest.skip("Needs Linux, `unshare` and `ip`.")


def succeed(command):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_docs_recipe_runs_on_a_head_and_two_nodes(small_run):
    recipe = (ROOT / "docs/cluster.md").read_text().split("### `ray start`")[1].split("```")[1]
    _, export, on_head, on_others, run = [line.split("#")[0] for line in recipe.splitlines()]
    assert export.startswith("export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=")  # The hosts have these.
    assert "--include-dashboard=false" in on_head
    run += " ".join([*SMALL_WORDS, "generations=8", "out=run"])
    succeed(sandboxed(sys.executable, "-c", RECIPE, on_head, on_others, run))
    summary = evo.Run("run").summary
    assert (summary["played"], summary["nodes"]) == ({"ray": 1}, 3)
    assert outcome("run") == outcome(small_run)


def test_faults_of_every_kind_leave_the_same_bytes_on_islands():
    keys = [*SMALL_WORDS, "islands=3"]
    printed = succeed([sys.executable, "-m", "experiments.faults", "5", *keys])
    assert "the bytes are the same as an unbroken run's" in printed
    for fault in ("kill driver", "kill worker", "stop worker", "kill node", "cut link"):
        assert f"| {fault} | 1 |" in printed
