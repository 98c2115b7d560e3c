"""Hypervolumes are plotted together only if they are measured from one point."""

from pathlib import Path

import pytest

import evo
from evo import plot
from tests.support.runs import SMALL


@pytest.mark.slow
def test_runs_with_different_reference_points_are_refused(capsys):
    keys = SMALL | {"algo": "nsga2", "objectives": ["fruits", "-steps"], "generations": 2}
    for seed, (name, lowest) in enumerate([("a", -900), ("b", -900), ("c", -500)]):
        evo.train(**keys, seed=seed, front={"reference": [-1, lowest]}, out=name)
    words = ["metric=hypervolume", "report=false", "out=volume.png"]
    assert plot.main(["a", "c", *words]) == 2
    assert "do not compare" in capsys.readouterr().err and not Path("volume.png").exists()
    assert plot.main(["a", "b", *words]) == 0
