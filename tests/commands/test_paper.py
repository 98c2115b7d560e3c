"""Figures and tables for papers."""

from pathlib import Path

import pytest
from matplotlib.text import Text
from PIL import Image

import evo
from evo import plot
from evo.analysis.curves import draw_comparison
from evo.analysis.groups import find_results
from evo.analysis.labels import relabelled
from tests.support.runs import SMALL

ODD = r"[a]_b & 5% $x$ \input{y} <i>|#~^*--"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    over = {"algo.sigma": [0.1, 0.3], "fitness": ["squared", "steps"]}
    evo.sweep(over, **SMALL, generations=2, out=folder)
    return folder


def labels_of(study, text, panel_key=None):
    return [group.label for group in relabelled(find_results([study]), text, panel_key).groups]


def test_labels_rename_by_order_by_label_or_by_value(study):
    assert labels_of(study, "[A, B,'C, D','E: e']") == ["A", "B", "C, D", "E: e"]
    assert labels_of(study, "[0.1:Small,fitness=steps:Long]") == [
        *("Small, fitness=squared", "Small, Long"),
        *("algo.sigma=0.3, fitness=squared", "algo.sigma=0.3, Long"),
    ]
    assert labels_of(study, "['algo.sigma=0.1, fitness=steps':Ours]")[1] == "Ours"
    assert labels_of(study, "[S,L]", "fitness")[:2] == ["S, fitness=squared", "S, fitness=steps"]


@pytest.mark.parametrize("width", [3.3, 7])
@pytest.mark.parametrize("metric", ["score", "diagnostics"])
def test_a_figure_has_its_width_and_text_that_fits(study, width, metric):
    figure = draw_comparison(find_results([study]), [metric], "generation", width)
    figure.draw_without_rendering()
    assert figure.get_size_inches()[0] == width
    assert all(6 <= text.get_fontsize() <= 12 for text in figure.findobj(Text) if text.get_text())
    box = figure.get_tightbbox()
    assert box.x0 >= 0 and box.x1 <= width


def test_panels_share_their_axes_and_their_colours(study):
    results = relabelled(find_results([study]), "[steps:Long]")
    figure = draw_comparison(results, ["score"], "generation", panel_key="fitness")
    left, right = figure.axes
    assert [left.get_title(), right.get_title()] == ["fitness=squared", "Long"]
    assert left.get_ylim() == right.get_ylim()
    assert [line.get_color() for line in left.lines] == [line.get_color() for line in right.lines]
    legend = [text.get_text() for text in figure.legends[0].texts]
    assert legend == ["algo.sigma=0.1", "algo.sigma=0.3"]


def test_tables_keep_a_users_text_as_text(study):
    words = [str(study), f"labels=['{ODD}',B,C,D]", "report=false", "width=3.3", "out=figure.png"]
    for name in ("t.tex", "t.md", "t.md"):
        assert plot.main([*words, f"table={name}"]) == 0
    assert Image.open("figure.png").width == 660
    in_latex = (
        r"{[}a]\_b \& 5\% \$x\$ \textbackslash{}input\{y\} \textless{}i\textgreater{}\textbar{}\#"
        r"\textasciitilde{}\textasciicircum{}{*}-{}- & 1 & "
    )
    assert in_latex in Path("t.tex").read_text()
    assert (
        r"| \[a\]\_b &amp; 5% \$x\$ \\input{y} &lt;i&gt;\|\#\~^\*-- | 1 | "
        in Path("t.md").read_text()
    )


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("labels=[A,B]", "it has 2 names"),
        ("labels=[A,A,B,C]", "a name of its own"),
        ("labels=[steps:Long,sqared:S]", "sqared:S renames nothing"),
        ("labels=[a:A,b:B,c:C,d:D]", "a:A renames nothing"),
        ("panels=seed", "no key in which the groups differ"),
        ("table=results.csv", "must end in"),
        ("table=paper.tex", "is no earlier table"),
        ("width=0", "width=0 is not valid"),
    ],
)
def test_mistakes(study, word, message, capsys):
    Path("paper.tex").write_text("mine")
    assert plot.main([str(study), word, "out=figure.png"]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["paper.tex"]
