"""No result changes by accident. If a change is meant: python -m tests.support.pinned_runs"""

import json

import pytest

from tests.support.pinned_runs import NAMES, PINNED, RUNS, result_of, training_result
from tests.support.runs import python

RECORDED = json.loads(PINNED.read_text())


@pytest.mark.parametrize("name", NAMES)
def test_a_run_gives_what_is_recorded(name, tmp_path):
    assert result_of(name, tmp_path / "run") == RECORDED[name]


@pytest.mark.slow
def test_an_unbroken_run_on_ray_gives_the_same_bytes_as_local(tmp_path):
    words = [f"{key}={value}" for key, value in RUNS["ga"].items()]
    python("-m", "evo.run", *words, "backend=ray", "workers=2", "out=run")
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert (summary["backend"], summary["played"]) == ("ray", {"ray": 1})
    assert training_result(tmp_path / "run") == RECORDED["ga"]
