"""Every form of a glimpse net looks at the same cell, and computes the same."""

import importlib
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import evo
from evo import export
from evo.exports.feature_maps import _positions
from evo.exports.onnx_model import to_onnx
from evo.nets.attention import glimpse
from evo.nets.glimpse.net import Glimpse
from evo.nets.graph import ACTIVATIONS
from evo.rollout.episode import Episode
from evo.training.plan import plan_run
from tests.support.runs import SMALL, outcome

pytestmark = pytest.mark.xdist_group("glimpse")


@st.composite
def nets(draw):
    shape = (draw(st.integers(1, 11)), draw(st.integers(1, 12)), draw(st.integers(1, 12)))
    return Glimpse(
        inputs=int(np.prod(shape)),
        outputs=draw(st.integers(1, 20)),
        shape=shape,
        radius=draw(st.integers(0, max(shape[1:]) - 1)),
        hidden=draw(st.lists(st.integers(1, 20), max_size=2)),
        activation=draw(st.sampled_from(list(ACTIVATIONS))),
    )


def pictures(rng, count, size):
    """Return rows from empty to full, with many cells that tie."""
    values = rng.choice([1, 1, 1, 0.5, -1, 0.3], (count, size))
    shares = rng.choice([0, 0.02, 0.2, 1], (count, 1))
    return np.where(rng.random((count, size)) < shares, values, 0).astype(np.float32)


@given(nets(), st.integers(1, 8), st.sampled_from([0, 0.3, 2]))
def test_the_kernel_sees_what_the_graph_does_and_a_row_ignores_its_batch(net, count, spread):
    rng = np.random.default_rng(net.genes)
    genome = rng.normal(0, 0.2, net.genes).astype(np.float32)
    genome[: net.shape[0]] = rng.normal(0, spread, net.shape[0])
    rows = pictures(rng, count, net.inputs)
    work = net.run(genome, pictures(rng, count, net.inputs))  # It must leave nothing behind.
    work.inputs[:, : net.inputs] = rows
    net.forward(work, count)

    graph = net.graph_of(genome)
    values = graph.compute(rows)
    seen = work.settings.layers.inputs[:, : net.dense.inputs]
    assert (seen == values[graph.nodes()[0]]).all()
    found = work.outputs[:, : net.outputs]
    assert found == pytest.approx(values[graph.outputs], abs=1e-4)
    assert (net.run(genome, rows[-1:]).outputs[0, : net.outputs] == found[-1]).all()


@pytest.mark.parametrize(
    ("weights", "cell", "window"),
    [
        ([1, 1], (2, 0), [[0, 0, 1, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 0, 0, 0, 0]]),
        ([3, 1], (0, 3), [[0, 0, 0, 0, 1, 0, 0, 0, 0], [0] * 9]),
        ([-1, -1], (0, 0), [[0, 0, 0, 0, 0, 0, 0, 0, 1], [0] * 9]),
    ],
    ids=["the rarest", "the first of equals", "none is positive"],
)
def test_where_it_looks_and_what_it_sees(weights, cell, window):
    picture = np.zeros((2, 3, 4), np.float32)
    picture[0, 0, 3] = picture[0, 1, 1] = picture[1, 2, 0] = 1
    seen = glimpse(picture.ravel(), np.float32(weights), picture.shape, 3)
    place = [*np.eye(3)[cell[0]], *np.eye(4)[cell[1]]]
    assert seen.tolist() == [*np.ravel(window), *place, 0.5, 1]


def test_a_run_resumes_and_exports(monkeypatch, capsys):
    net = {"name": "glimpse", "hidden": [5]}
    whole = evo.train(**SMALL, net=net, generations=4)
    evo.train(**SMALL, net=net, generations=2, out="run")
    assert outcome(evo.train(resume="run", generations=4)) == outcome(whole)
    assert whole.config["observer"]["name"] == "grid"
    for suffix in ("onnx", "py", "png"):
        assert export.main(["run", f"out=glimpsed.{suffix}"]) == 0

    rows = pictures(np.random.default_rng(0), 60, 3 * 8 * 8)
    expected = whole.best.forward(rows)
    monkeypatch.syspath_prepend(Path.cwd())
    forward = importlib.import_module("glimpsed").forward
    assert (forward(rows) == expected).all() and (forward(rows[0]) == expected[0]).all()
    (outputs,) = onnxruntime.InferenceSession("glimpsed.onnx").run(None, {"inputs": rows})
    assert outputs == pytest.approx(expected, rel=1e-4, abs=1e-4)
    assert min(Image.open("glimpsed.png").size) > 300
    assert export.main(["run", "out=glimpsed.safetensors"]) != 0
    assert "Export it as .onnx or .py" in capsys.readouterr().err


def policy_of(**keys):
    player = plan_run({"net": "glimpse", **keys}).config.player
    genome = np.random.default_rng(0).normal(size=player.genes).astype(np.float32)
    genome[: player.net.shape[0]] = 0
    return evo.Policy(player, genome)


def test_onnx_breaks_near_ties_as_the_agent_does():
    policy = policy_of(game={"name": "minatar", "id": "seaquest"})
    rows = np.random.default_rng(0).integers(2, size=(3000, 1000)).astype(np.float32)
    (outputs,) = onnxruntime.InferenceSession(to_onnx(policy)).run(None, {"inputs": rows})
    assert outputs == pytest.approx(policy.forward(rows), abs=1e-3)


@pytest.mark.slow
def test_the_picture_of_a_per_move_observer_is_that_of_the_move_that_is_played():
    policy = policy_of(game="tetris")
    episode = Episode(policy.player, policy.genome, 0)
    assert episode.choice() > 0
    assert (next(_positions(policy, 0)) == episode.inputs()[episode.choice()]).all()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"observer": "window"}, "Use observer=grid"),
        ({"game": "poles"}, "needs a picture"),
        ({"game": "2048", "net.radius": 4}, "With 3, it sees all"),
    ],
)
def test_what_does_not_fit_is_refused(keys, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run({"net.name": "glimpse", **keys})
