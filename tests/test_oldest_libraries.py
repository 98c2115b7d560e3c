"""The lowest version of each library that pyproject.toml allows gives the pinned results too."""

import subprocess
import sys

import pytest

from tests.support.requirements import lowest_versions
from tests.support.runs import ROOT

TESTS = [
    *("test_pinned.py", "analysis", "config", "nets", "games/test_kernel_cache.py"),
    "training/test_trackers.py::test_wandb_has_one_run_with_the_config_the_history_and_the_champion",
]
# Pendulum's own arithmetic rounds differently on numpy 2.1.
PENDULUM = "tests/test_pinned.py::test_a_run_gives_what_is_recorded[gym, continuous]"


@pytest.mark.slow
def test_the_oldest_libraries_pass_the_core_tests(tmp_path):
    lowest = lowest_versions("onnx", "wandb")
    tools = ["gymnasium", "hypothesis", "onnxruntime", "pettingzoo", "pytest", "pytest-xdist"]
    python = tmp_path / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *lowest, *tools], check=True)
    paths = [f"tests/{name}" for name in TESTS]
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "--deselect",
        PENDULUM,
        *paths,
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-5000:]
