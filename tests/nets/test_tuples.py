"""An n-tuple net is the sum that its definition gives, in every form."""

import importlib
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo import export
from evo.nets.tuples.net import Tuples
from evo.training.plan import plan_run

pytestmark = pytest.mark.xdist_group("duels")


@st.composite
def nets(draw):
    symmetry = draw(st.sampled_from([None, "mirror", "square"]))
    height = draw(st.integers(3, 5))
    shape = (draw(st.integers(1, 2)), height, height if symmetry == "square" else 4)
    return Tuples(
        inputs=int(np.prod(shape)),
        outputs=1 if symmetry else draw(st.integers(1, 3)),
        shape=shape,
        levels=draw(st.integers(2, 3)),
        symmetry=symmetry,
        length=draw(st.integers(1, 3)),
        diagonals=draw(st.booleans()),
        cells=draw(st.sampled_from([(), (), ("0-1-4-5", "8"), ("3", "2-7")])),
    )


def images_of(grid, symmetry):
    turned = [np.rot90(grid, turns, (1, 2)) for turns in range(4 if symmetry == "square" else 1)]
    return turned + [image[..., ::-1] for image in turned if symmetry]


def by_definition(net, genome, grid):
    total, table = np.zeros(net.outputs), genome.reshape(-1, net.outputs)
    for cells in net.tuples:
        size = net.levels ** (len(cells) * len(grid))
        for image in images_of(grid, net.symmetry):
            digits = image.reshape(len(grid), -1)[:, cells].T.ravel()
            total += table[sum(digit * net.levels**place for place, digit in enumerate(digits))]
        table = table[size:]
    assert not len(table)
    return total


@given(nets())
def test_the_kernel_and_the_graph_follow_the_definition(net):
    rng = np.random.default_rng(net.genes)
    genome, grid = rng.normal(size=net.genes).astype("f4"), rng.integers(net.levels, size=net.shape)
    rows = np.float32([image.ravel() for image in images_of(grid, net.symmetry)])
    rows[rows == 0], rows[rows == net.levels - 1] = -5, 1e9  # They are clipped.
    expected = np.tile(by_definition(net, genome, grid), (len(rows), 1))
    graph = net.graph_of(genome)
    for found in (net.run(genome, rows).outputs, graph.compute(rows)[graph.outputs]):
        assert found == pytest.approx(expected, abs=1e-3)


def test_othellos_pairs_are_the_published_32_with_288_weights():
    net = plan_run({"game": "othello", "net": "tuples"}).config.player.net
    assert (len(net.tuples), net.genes) == (32, 288)


def test_it_plays_2048_and_is_exported(monkeypatch):
    keys = {"game": "2048", "net": "tuples", "pop": 10, "generations": 2, "episodes": 1}
    done = evo.train(**keys, val={"episodes": 2}, test={"episodes": 2}, out="run")
    assert done.config["observer"]["name"] == "tiles"
    assert export.main(["run", "out=tupled.py"]) == export.main(["run", "out=tupled.onnx"]) == 0
    rows = np.random.default_rng(0).integers(16, size=(50, 16)).astype("f4")
    monkeypatch.syspath_prepend(Path.cwd())
    assert (importlib.import_module("tupled").forward(rows) == done.best.forward(rows)).all()
    (outputs,) = onnxruntime.InferenceSession("tupled.onnx").run(None, {"inputs": rows})
    assert outputs == pytest.approx(done.best.forward(rows), abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"game": "snake"}, "small whole numbers"),
        ({"observer": "board"}, "Use observer=tiles"),
        ({"net.length": 5}, "does not fit a grid"),
        ({"net.cells": "[0-16]"}, "is no tuple"),
        ({"net.cells": "[1-1]"}, "is no tuple"),
        ({"net.cells": "[0-1-2-3-4-5-6]"}, "Use shorter ones"),
    ],
)
def test_what_does_not_fit_is_refused(keys, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run({"game": "2048", "net.name": "tuples"} | keys)
