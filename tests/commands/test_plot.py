import re
from pathlib import Path

import pandas as pd
import pytest

import evo
from evo.plot import main
from tests.support.fake_runs import fake_runs


@pytest.fixture
def study(small_run):
    fake_runs(small_run, [1, 2], "mi año", fitness="squared")
    fake_runs(small_run, [5, None], "mi año", fitness="both_turns")
    return "mi año"


def test_a_sweep_gets_a_figure_a_table_and_a_report(study, capsys):
    evo.evaluate(agent="random", game={"size": 8}, episodes=20, out="floor")
    assert main([study, "floor", "metric=score", "baseline=squared"]) == 0
    assert "too few runs to tell" in capsys.readouterr().out
    assert Path(study, "score.png").read_bytes().startswith(b"\x89PNG")
    table = pd.read_csv(Path(study, "comparison.csv"), index_col="group")
    assert list(table.index) == ["both_turns", "squared", "agent=random"]
    assert (table.iqm["squared"], table.p_beats_baseline["both_turns"]) == (1.5, 1)
    report = Path(study, "report.html").read_text()
    assert re.findall(r'(?:src|href)="([^;"]*)', report) == ["data:image/png"] * 2
    assert report.count("<evo-replay recording") == 2
    assert "algo.mutation_rate" in report


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("metric=fitness,turn_bias x=steps out=a.svg", b"<?xml"),
        ("metric=noise_share x=seconds out=b/a.pdf", b"%PDF"),
        ("metric=diagnostics out=a.PNG", b"\x89PNG"),
    ],
)
def test_metrics_axes_and_formats(study, words, start):
    assert main([study, "report=false", *words.split()]) == 0
    assert Path(words.rpartition("out=")[2]).read_bytes().startswith(start)


def test_labels_stay_text(small_run):
    label = "=<script>alert(1)</script> $\\nomath$"
    fake_runs(small_run, [1], fitness=label)
    fake_runs(small_run, [2], fitness="_hidden")
    assert main(["study", "out=figure.svg"]) == 0
    assert "<script>" not in Path("report.html").read_text()
    assert "<script" not in Path("figure.svg").read_text().replace("<!-- ", "")
    assert "&lt;script&gt;" in Path("report.html").read_text()
    assert list(pd.read_csv("comparison.csv").group) == [f"'{label}", "_hidden"]


def test_a_run_before_its_first_generation_is_no_obstacle(study):
    with pytest.raises(evo.InputError):
        evo.train(pop=5, fitness="1/won", out=f"{study}/new")
    assert main([study]) == 0
    assert len(pd.read_csv(Path(study, "comparison.csv"))) == 3
    assert main([f"{study}/new"]) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a run"),
        (["nowhere"], "not a folder"),
        (["STUDY", "metric=scor"], "Did you mean score?"),
        (["STUDY", "x=time"], "generation, steps, seconds"),
        (["STUDY", "out=a.jpg"], ".png, .svg, .pdf"),
        (["STUDY", "out=mi año/run0/curves.png"], "a run's own files"),
        (["STUDY", "metrik=score"], "Did you mean metric?"),
    ],
)
def test_mistakes(study, words, message, capsys):
    assert main([word.replace("STUDY", study) for word in words]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().rglob("comparison.csv"))
