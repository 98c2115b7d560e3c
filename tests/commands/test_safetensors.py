"""Nets go to PyTorch's format, and come from it."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import evo
from evo import export
from tests.support.runs import SMALL, outcome


def linear_layers(sizes, names, kind=np.float32):
    rng = np.random.default_rng(0)
    tensors = {}
    for name, inputs, outputs in zip(names, sizes, sizes[1:], strict=False):
        tensors[f"{name}.weight"] = rng.normal(size=(outputs, inputs)).astype(kind)
        tensors[f"{name}.bias"] = rng.normal(size=outputs).astype(kind)
    return tensors


def as_pytorch_would(tensors, names, rows, activation):
    for name in names:
        outputs = rows @ tensors[f"{name}.weight"].T + tensors.get(f"{name}.bias", 0)
        rows = activation(outputs)
    return outputs


def test_an_export_has_pytorchs_names_and_opens_again(small_run, capsys):
    for _ in range(2):  # An earlier export may be replaced.
        assert export.main([str(small_run.path), "out=it's.safetensors"]) == 0
    printed = capsys.readouterr().out
    assert "net = nn.Sequential(nn.Linear(25, 10), nn.ReLU(), nn.Linear(10, 10), nn." in printed
    assert """load_file("it's.safetensors")""" in printed
    rows = np.random.default_rng(0).normal(size=(9, 25))
    found = as_pytorch_would(load_file("it's.safetensors"), "02468", rows, lambda x: x.clip(0))
    assert found == pytest.approx(small_run.best.forward(rows), abs=1e-4)
    small_run.best.save("saved.safetensors")
    assert Path("saved.safetensors").read_bytes() == Path("it's.safetensors").read_bytes()
    keys = SMALL | {"generations": 2}
    assert outcome(evo.train(**keys, init="it's.safetensors")) == outcome(
        evo.train(**keys, init=small_run)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "names", "kind"),
    [
        ([25, *[4] * 6, 3], ["0", "2", "4", "6", "8", "10", "12"], np.float32),
        ([25, 8, 8, 3], ["model.9", "model.11", "model.13"], np.float16),
        ([25, 6, 6, 6, 3], ["fc1", "fc2", "fc3", "fc4"], np.float64),
        ([25, 3], ["linear"], np.float32),
    ],
)
def test_a_net_from_elsewhere_is_evolved_further(sizes, names, kind):
    tensors = linear_layers(sizes, names, kind)
    del tensors[f"{names[-1]}.bias"]
    save_file(tensors, "net.safetensors")
    keys = SMALL | {"init": "net.safetensors", "net.activation": "tanh", "generations": 2}
    first, _ = evo.iterate(**keys, out="run")
    start = evo.Policy(first.best.player, first.genomes[0])
    rows = np.random.default_rng(0).normal(size=(9, 25))
    assert start.forward(rows) == pytest.approx(
        as_pytorch_would(tensors, names, rows, np.tanh), abs=1e-4
    )
    assert len(evo.train(resume="run", generations=3).history) == 3


@pytest.mark.parametrize(
    ("tensors", "keys", "words"),
    [
        (linear_layers([24, 4, 3], "02"), {}, "must lead from 25 inputs to 3 outputs"),
        (linear_layers([25, 4, 4, 4, 3], "abcd"), {}, "differ only in a number"),
        (linear_layers([25, 4, 3], "02"), {"net.hidden": [5]}, r"net.hidden=\[4\]"),
        (linear_layers([25, 4, 3], "02"), {"net": "recurrent"}, "cannot be made from"),
        (linear_layers([25, 3], "0") | {"log_std": np.ones(3)}, {}, "and has log_std"),
        ({"0.weight": np.full((3, 25), np.nan)}, {}, "NaN"),
        ({"0.weight": np.ones((3, 25), np.int8)}, {}, "type I8"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tensors, keys, words):
    save_file(tensors, "net.safetensors")
    with pytest.raises(evo.InputError, match=words):
        evo.train(**SMALL, **keys, init="net.safetensors")


def test_other_mistakes(small_run, capsys):
    Path("mine.safetensors").write_text("not weights")
    assert export.main([str(small_run.path), "out=mine.safetensors"]) == 2
    evo.train(**SMALL, generations=1, net="recurrent", out="run")
    assert export.main(["run", "out=net.safetensors"]) == 2
    errors = capsys.readouterr().err
    assert "no earlier export" in errors and "no plain chain" in errors
    for name in ("mine.safetensors", "missing.safetensors"):
        with pytest.raises(evo.InputError, match="cannot be read as safetensors"):
            evo.train(init=name)
