"""Every form of a convolutional net computes the same, on any picture."""

import importlib
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import load_file
from scipy.signal import correlate

import evo
import games
from evo import check, export
from evo.nets.conv.net import Convolutional
from evo.nets.graph import ACTIVATIONS
from evo.rollout.episode import Episode
from evo.training.plan import plan_run
from games.snake import Snake
from games.snake.window import Window
from tests.support.runs import SMALL, outcome

pytestmark = pytest.mark.xdist_group("conv")
NET = {"name": "conv", "channels": [3, 17], "kernel": [3, 2], "stride": [1, 2], "hidden": [5]}


@st.composite
def nets(draw):
    layers = draw(st.integers(1, 2))
    shape = (draw(st.integers(1, 4)), draw(st.integers(9, 14)), draw(st.integers(9, 14)))

    def each(low, high):
        return draw(st.lists(st.integers(low, high), min_size=layers, max_size=layers))

    return Convolutional(
        inputs=int(np.prod(shape)),
        outputs=draw(st.integers(1, 20)),
        shape=shape,
        channels=each(1, 35),
        kernel=each(1, 3),
        stride=each(1, 3),
        hidden=draw(st.lists(st.integers(1, 40), max_size=2)),
        activation=draw(st.sampled_from(list(ACTIVATIONS))),
    )


def by_scipy(net, genome, row):
    values, start = row.reshape(net.shape).astype(float), 0
    for number, (inputs, outputs) in enumerate(net.matrices):
        *weights, bias = genome[start : start + (inputs + 1) * outputs].reshape(-1, outputs)
        start += (inputs + 1) * outputs
        values = ACTIVATIONS[net.activation](values) if number else values
        if number >= len(net.channels):
            values = values.ravel() @ weights + bias
            continue
        side, stride = net.kernel[number], net.stride[number]
        kernels = np.transpose(weights).reshape(outputs, -1, side, side)
        maps = [correlate(values, one, "valid")[0, ::stride, ::stride] for one in kernels]
        values = np.array(maps) + bias[:, None, None]
    return values


@given(nets(), st.integers(1, 8))
def test_the_kernel_and_the_graph_agree_with_scipy_and_a_row_ignores_its_batch(net, count):
    rng = np.random.default_rng(net.genes)
    genome = rng.normal(0, 0.2, net.genes).astype(np.float32)
    rows = rng.normal(size=(count, net.inputs)).astype(np.float32)
    expected = np.array([by_scipy(net, genome, row) for row in rows])
    found = net.run(genome, rows).outputs[:, : net.outputs]
    graph = net.graph_of(genome)
    for outputs in (found, graph.compute(rows)[graph.outputs]):
        assert outputs == pytest.approx(expected, abs=1e-4 * max(np.abs(expected).max(), 1))
    assert (net.run(genome, rows[-1:]).outputs[0, : net.outputs] == found[-1]).all()


def test_a_run_resumes_and_has_every_export(monkeypatch, capsys):
    whole = evo.train(**SMALL, net=NET, generations=4)
    evo.train(**SMALL, net=NET, generations=2, out="run")
    assert outcome(evo.train(resume="run", generations=4)) == outcome(whole)
    assert whole.config["observer"]["name"] == "grid"
    for suffix in ("onnx", "py", "safetensors", "png"):
        assert export.main(["run", f"out=convolved.{suffix}"]) == 0

    rows = np.random.default_rng(0).random((9, 3 * 8 * 8), np.float32)
    expected = whole.best.forward(rows)
    monkeypatch.syspath_prepend(Path.cwd())
    assert (importlib.import_module("convolved").forward(rows) == expected).all()
    (outputs,) = onnxruntime.InferenceSession("convolved.onnx").run(None, {"inputs": rows})
    assert outputs == pytest.approx(expected, rel=1e-4, abs=1e-4)
    shapes = {name: one.shape for name, one in load_file("convolved.safetensors").items()}
    assert [shapes[f"{place}.weight"] for place in (0, 2, 5)] == [
        (3, 3, 3, 3),
        (17, 3, 2, 2),
        (5, 153),
    ]
    assert "nn.Conv2d(3, 17, 2, stride=2), nn.ReLU(), nn.Flatten()" in capsys.readouterr().out
    assert evo.load("convolved.safetensors").fingerprint == whole.best.fingerprint
    assert min(Image.open("convolved.png").size) > 300


class Framed(Window):
    shape = (1, 5, 5)


class Misframed(Window):
    shape = (2, 5, 5)


def test_a_users_observer_may_declare_a_shape():
    assert plan_run({"observer": Framed, "net": "conv"}).config.player.net.shape == (1, 5, 5)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"observer": "window"}, "Use observer=grid"),
        ({"observer": Misframed}, "of its 25 features"),
        ({"game": "poles"}, "needs a picture"),
        ({"game": "gym"}, "2 or 3 axes"),
        ({"game": "2048", "net.channels": [4, 4]}, "too large for convolution 2"),
        ({"net.kernel": [3, 3]}, "one for each of net.channels"),
        ({"net.channels": []}, "no convolution"),
    ],
)
def test_what_does_not_fit_is_refused(keys, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run({"net.name": "conv", **keys})


def pictures_in_play(game, **observer):
    """Yield the states of an episode of random moves, each with its picture."""
    player = plan_run(
        {"game": game, "net": "conv", "observer": {"name": "grid", **observer}}
    ).config.player
    games.core.conformance.check_observer(player.observer)
    rng = np.random.default_rng(0)
    for seed in range(6):
        episode = Episode(player, np.zeros(player.genes, np.float32), seed)
        while episode.alive:
            yield episode.state, episode.inputs().reshape(player.observer.shape), player
            episode.step(rng.choice(episode.legal()))


def test_the_snakes_centred_picture_is_its_board_shifted_and_turned():
    game = Snake(size=5)
    both = zip(pictures_in_play(game), pictures_in_play(game, centred=True, fruit=7), strict=True)
    for (state, plain, _), (_, centred, _) in both:
        board = state.grid.reshape(68, 68)[2:7, 2:7]
        assert ((plain[1] > 0) == (board == -1)).all() and (plain[2] == (board == 2)).all()
        (row, column), (neck,) = np.argwhere(plain[0] == 1)[0], np.argwhere(plain[0] == 0.5)
        assert np.abs(neck - (row, column)).sum() == 1
        walled = np.pad([0 * plain[0], plain[1], 7 * plain[2]], [(0, 0), (1, 1), (1, 1)])
        walled[0] = np.pad(np.zeros((5, 5)), 1, constant_values=1)
        shifted = np.pad(walled, [(0, 0), (4 - row, row), (4 - column, column)])
        assert (np.rot90(shifted, state.heading, axes=(1, 2)) == centred).all()


def test_2048s_picture_has_each_tile_in_its_channel():
    for state, picture, player in pictures_in_play("2048"):
        ranks = np.zeros((1, 16), np.float32)
        player.game.observers[1].observe(state, player.tables, player.observer.new_memory(), ranks)
        assert (picture.sum(0) == 1).all() and (picture.argmax(0).ravel() == 8 * ranks).all()


def test_pacmans_picture_has_the_maze_and_who_is_in_it():
    for state, (floor, food, pacman, *ghosts, _), player in pictures_in_play("pacman"):
        cells = player.game.layout.tiles
        assert {(x, y) for y, x in np.argwhere(floor)} == set(cells)
        assert np.count_nonzero(food) == state.scene.left
        assert np.argwhere(pacman == 1).tolist() == [list(cells[state.scene.tile][::-1])]
        roaming = {cells[ghost.tile] for ghost in state.scene.ghosts if ghost.mode == 0}
        assert {(x, y) for y, x in np.argwhere(np.maximum(*ghosts) == 1)} == roaming


class Grid(Window):
    name = "grid"


class Older(Snake):
    observers = (Grid, *Snake.observers)


def test_a_users_observer_keeps_a_name_that_one_of_ours_has_taken_since():
    assert type(plan_run({"game": Older}).config.player.observer) is Grid


def test_the_check_tries_a_convolution_on_the_pictures_alone(capsys):
    assert check.main(["game=snake", "game.size=6", "net=conv", "episodes=1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if line.startswith("observer=")] == [
        "observer=grid is compiled."
    ]
