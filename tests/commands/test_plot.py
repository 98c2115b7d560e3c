import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
from evo.analysis.curves import draw_comparison
from evo.analysis.groups import find_results
from evo.analysis.style import save_figure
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


@pytest.fixture
def saved_figures(monkeypatch):
    """The figures that the command saves, in order."""
    figures = []

    def save_and_keep(figure, path):
        figures.append(figure)
        save_figure(figure, path)

    monkeypatch.setattr("evo.plot.save_figure", save_and_keep)
    return figures


def scale_histories(study):
    """Multiply the figures of the four runs by 1, 3, 10 and 30, so that no two curves are alike."""
    for number, factor in enumerate([1, 3, 10, 30]):
        path = Path(study, f"run{number}", "history.csv")
        history = pd.read_csv(path)
        figures = history.columns.drop(["generation", "steps", "seconds", "evaluations"])
        history[figures] *= factor
        history.to_csv(path, index=False)


TRAINING = "training: population mean"
VALIDATION = "validation: best candidate"
TEST = "test: each run's champion"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "start", "x", "x_label", "panels"),
    [
        (
            "metric=fitness,turn_bias x=steps out=a.svg",
            b"<?xml",
            "steps",
            "game steps",
            [
                (TRAINING, "fitness", "fitness_mean"),
                (VALIDATION, "", "fitness_val"),
                (TRAINING, "turn bias", "turn_bias_mean"),
                (VALIDATION, "", "turn_bias_val"),
                (TEST, "", "turn_bias"),
            ],
        ),
        (
            "metric=noise_share x=seconds out=b/a.pdf",
            b"%PDF",
            "seconds",
            "seconds",
            [("", "noise share", "noise_share")],
        ),
        (
            "metric=diagnostics out=a.PNG",
            b"\x89PNG",
            "generation",
            "generation",
            [
                ("diversity", "", "diversity"),
                ("noise share", "", "noise_share"),
            ],
        ),
    ],
    ids=["two metrics", "one column", "diagnostics"],
)
def test_metrics_axes_and_formats(
    study, small_run, saved_figures, words, start, x, x_label, panels
):
    """Each of `panels` is a title, a y label, and the column or tested stat that it shows."""
    scale_histories(study)
    assert main([study, "report=false", *words.split()]) == 0
    assert Path(words.rpartition("out=")[2]).read_bytes().startswith(start)

    (figure,) = saved_figures
    drawn = figure.axes
    if "diagnostics" in words:  # Which of the game's stats follow depends on which of them vary.
        titles = {axes.get_title() for axes in drawn}
        assert {"effective parents", "steps", "turn bias"} <= titles
        assert not titles & {"score", "fitness", "fitness best", "won"}
        drawn = drawn[: len(panels)]
    for axes, (title, y_label, column) in zip(drawn, panels, strict=True):
        assert (axes.get_title(), axes.get_ylabel()) == (title, y_label)
        # Only a group's own line or dots have its marker. `both_turns` comes before `squared`.
        both_turns, squared = (line for line in axes.lines if line.get_marker() in ("o", "s"))
        if title == TEST:
            tested = small_run.summary["test"]["stats"][column]
            assert [tick.get_text() for tick in axes.get_xticklabels()] == ["both_turns", "squared"]
            assert list(both_turns.get_ydata()) == [tested]
            assert list(squared.get_ydata()) == [tested, tested]
        else:
            assert axes.get_xlabel() == x_label
            points = small_run.history[[x, column]].dropna().to_numpy()
            np.testing.assert_allclose(squared.get_xydata(), points * [1, 2])
            np.testing.assert_allclose(both_turns.get_xydata(), points * [1, 20])


def test_a_wide_interval_does_not_flatten_the_curves(small_run):
    fake_runs(small_run, [0, 100])
    test_panel = draw_comparison(find_results([Path("study")]), ["score"], "generation").axes[-1]
    assert test_panel.get_ylim() == pytest.approx((-34.265, 150), abs=0.01)


def test_labels_stay_text(small_run):
    label = "=<script>alert(1)</script> $\\nomath$"
    fake_runs(small_run, [1], fitness=label)
    fake_runs(small_run, [2], fitness="_hidden")
    assert main(["study", "out=figure.svg"]) == 0
    assert "<script>" not in Path("report.html").read_text()
    assert "<script" not in Path("figure.svg").read_text().replace("<!-- ", "")
    assert "&lt;script&gt;" in Path("report.html").read_text()
    assert list(pd.read_csv("comparison.csv").group) == [f"'{label}", "_hidden"]


@pytest.mark.slow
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
