"""A new kind of net, from the one file that docs/own-net.md shows."""

import importlib
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import evo
from evo import check, export
from evo.nets.conformance import check_net
from evo.plugins.parcel import pack
from evo.rollout.episode import Episode
from evo.rollout.seeds import first_test_seed
from evo.viewer.net_view import describe_net
from tests.support import toys
from tests.support.players import forget, play
from tests.support.runs import ROOT, outcome, python

PAGE = (ROOT / "docs/own-net.md").read_text()
CLASS, KERNEL, *_ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
NET = "gated.py:Gated"
KEYS = {"game.size": 6, "pop": 12, "episodes": 2, "val.episodes": 3, "test.episodes": 5}


@pytest.fixture(params=["graph only", "with a kernel"])
def trained(request):
    Path("gated.py").write_text(CLASS if request.param == "graph only" else f"{CLASS}\n{KERNEL}")
    run = evo.train(**KEYS, net={"name": NET, "units": 4}, generations=3, out="run")
    assert run.best.player.plain_parts == (["forward"] if request.param == "graph only" else [])
    forget()
    return run


@pytest.mark.slow
def test_it_trains_and_resumes_to_the_same_bytes(trained):
    with pytest.raises(evo.InputError, match=f"If you trust it, add net={NET}"):
        evo.train(resume=trained, generations=6)
    resumed = evo.train(resume=trained, net=NET, generations=6)
    unbroken = evo.train(**KEYS, net={"name": NET, "units": 4}, generations=6)
    assert outcome(resumed) == outcome(unbroken)
    assert resumed.best.genome.shape == (2 * 26 * 4 + 5 * 3,)
    assert resumed.history.steps_mean.nunique() > 3


def test_it_plays_alike_in_an_evaluation_step_by_step_and_on_a_worker(trained):
    result = evo.evaluate(trained, net=NET, episodes=5)
    assert result.score == trained.summary["test"]["score"]

    policy = result.policy
    episode = Episode(policy.player, policy.genome, first_test_seed())
    episode.step(episode.choice())
    view = describe_net(policy, episode)
    assert view["sizes"][0] == 25 + 4
    assert view["rows"][0]["layers"][-1] == pytest.approx(episode.values(), abs=1e-3)
    assert all(view["rows"][0]["links"])
    while episode.alive:
        episode.step(episode.choice())
    assert episode.stats()["steps"] == result.stats["steps"][0]

    Path("parcel").write_bytes(pack((policy.player, policy.genome[None], result.seeds)))
    Path("gated.py").unlink()
    script = """
from evo.plugins.parcel import unpack
from tests.support.players import play
print(play(*unpack(open("parcel", "rb").read())).tolist())
"""
    expected = play(policy.player, policy.genome[None], result.seeds)
    assert python("-c", script).strip() == str(expected.tolist())


def test_its_exports_give_the_outputs_that_it_plays_by(trained):
    for name in ("net.onnx", "net.py", "net.json", "game.gif"):
        assert export.main(["run", f"net={NET}", f"out={name}", "frames=3"]) == 0
    policy = evo.load("net.json", net=NET)
    rows = np.float32(np.random.default_rng(0).normal(size=(50, 29)))
    inputs, memory = rows[:, :25], rows[:, 25:]
    work = policy.player.net.run(policy.genome, rows)
    from_onnx = onnxruntime.InferenceSession("net.onnx").run(
        None, {"inputs": inputs, "memory": memory}
    )
    for outputs, next_memory in (from_onnx, runpy.run_path("net.py")["forward"](inputs, memory)):
        np.testing.assert_allclose(outputs, policy.forward(rows), atol=1e-5)
        np.testing.assert_allclose(next_memory, work.next_memory, atol=1e-5)


def test_the_pages_commands_run(monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    monkeypatch.setattr("evo.watch._warm_up", lambda answers, links: None)
    Path("gated.py").write_text(f"{CLASS}\n{KERNEL}")
    more = {"evo.run": ["backend=local"], "evo.watch": ["port=0", "open=false"]}
    for line in re.findall(r"^python -m .*", PAGE, re.MULTILINE):
        module, *words = shlex.split(line)[2:]
        assert importlib.import_module(module).main(words + more.get(module, [])) == 0
    assert evo.Run("runs/gated").config["net"]["units"] == 8


def test_a_kernel_that_differs_from_the_graph_is_neither_passed_nor_exported(capsys):
    Path("gated.py").write_text(f"{CLASS}\n{KERNEL.replace('new + kept', 'new - kept')}")
    evo.train(**KEYS, net=NET, generations=1, out="run")
    assert export.main(["run", f"net={NET}", "out=net.py"]) == 2
    assert check.main(["game=snake", "game.size=4", "episodes=1", f"net={NET}"]) == 2
    assert capsys.readouterr().err.count("`forward` and `graph` give different outputs") == 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Gated(evo.Net)", "Gated", "not a subclass of evo.Net"),
        ("def genes", "def size", "it has no `genes`"),
        ("    @property\n    def genes", "    def genes", "must be a property"),
        ("def graph", "def wires", "it has no `graph"),
        ("last[-1]), state", "last[-1])", "must also return the next memory"),
        ("return state.dense(last[:-1], last[-1])", "return state", "a node of 3 outputs"),
        ("gates[:-1], gates[-1]", "gates, gates[-1]", r"needs weights \(25, n\)"),
        ('"sigmoid") * memory', '"sigmoid") * 2', "needs another of that width"),
        ('"tanh"', '"tan"', "Did you mean tanh"),
    ],
)
def test_a_misdeclared_net_is_refused_before_anything_starts(old, new, words):
    assert old in CLASS
    Path("gated.py").write_text(CLASS.replace(old, new))
    with pytest.raises(evo.InputError, match=words):
        evo.train(**KEYS, net=NET, out="run")
    assert not Path("run").exists()


class Linear(evo.Net):
    @property
    def genes(self):
        return self.inputs * self.outputs

    def graph(self, genome, inputs, memory):
        return inputs.dense(genome.reshape(self.inputs, -1), np.zeros(self.outputs))

    def first_genome(self, rng):
        return 100 + rng.random(self.genes)


class Wrong(Linear):
    """It is right for its first genome, and on a clean workspace."""

    fault: int = 0

    def first_genome(self, rng):
        return np.zeros(self.genes)

    def forward(self, work, count):
        outputs = work.inputs[:count] @ work.weights.reshape(self.inputs, -1)
        work.outputs[:count] += 2 * outputs if self.fault == 0 else outputs


@pytest.mark.parametrize(("fault", "words"), [(0, "give different"), (1, "a second `forward`")])
def test_the_check_finds_faults_that_a_first_call_hides(fault, words):
    with pytest.raises(evo.InputError, match=words):
        check_net(Wrong(inputs=3, outputs=np.int64(2), fault=fault))


def test_a_run_searches_around_the_first_genome():
    keys = {"game": toys.PlainStones, "net": Linear, "pop": 4, "generations": 1, "test.episodes": 2}
    one, again, other = (evo.train(**keys, seed=seed).best.genome for seed in (1, 1, 2))
    assert one.min() > 90
    assert one.tolist() == again.tolist() != other.tolist()


def test_a_compiled_search_refuses_a_net_in_python():
    with pytest.raises(evo.InputError, match="Give the net a `forward` kernel"):
        evo.train(game="2048", net=Linear)
