"""The commands of `docs/study.md`, with smaller budgets."""

import importlib
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import evo
from tests.support.runs import ROOT

PAGE = (ROOT / "docs/study.md").read_text()
SMALLER = {
    "evaluations=30000": "evaluations=3000",
    "seed=range(101,106)": "seed=101",
    "seed=range(1,11)": "seed=1,2",
    "episodes=200": "episodes=20",
}


def commands():
    blocks = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    return [shlex.split(line) for line in blocks.replace("\\\n", "").splitlines()]


def test_the_study_has_at_most_eight_commands():
    assert len(commands()) <= 8
    assert SMALLER.keys() <= {word for words in commands() for word in words}


@pytest.mark.slow
def test_the_study_runs(capsys):
    for _python, _m, module, *words in commands():
        capsys.readouterr()
        main = importlib.import_module(module).main
        assert main([SMALLER.get(word, word) for word in words]) == 0

    tuning, study, sizes = (
        pd.read_csv(f"runs/{name}/comparison.csv")
        for name in ("algos-tuning", "algos", "algos-sizes")
    )
    assert (list(tuning.split), list(tuning.runs)) == (["val"] * 12, [1] * 12)
    assert (list(study.group), set(study.split)) == (["cma", "es", "ga"], {"test"})
    assert list(sizes.group) == re.findall(r"^game.size=\d+, algo=\w+", PAGE, re.MULTILINE)
    assert list(sizes.runs) == [2] * 9
    spent = evo.load_history("runs/algos").groupby("run").evaluations.max()
    assert list(spent) == [3000] * 6
    assert len(list(Path("runs").glob("*/score_by_*.png"))) == 3

    runs = map(evo.Run, Path("runs/algos").glob("algo=cma,*"))
    best = max(runs, key=lambda run: run.best.notes["val"]["select"])
    printed = re.search(r"Score ([\d.]+)", capsys.readouterr().out)[1]
    assert float(printed) == pytest.approx(best.summary["test"]["score"], abs=0.005)
