"""Names and text of a user's own come through training, plots and exports unharmed."""

import html
import json
import runpy
from pathlib import Path

import numpy as np
import onnx
import pytest

import evo
import games
from evo import export, plot
from evo.analysis.curves import draw_comparison, draw_diagnostics, find_metric
from evo.analysis.groups import find_results
from evo.exports.picture import render
from evo.imitation.data_file import load_recording, save_recording
from evo.imitation.recording import Recording
from evo.rollout.stats import StatTable
from evo.store.history import History
from games.core.declarations import check_declarations
from games.core.drawing import Frame, Text

MICROSECONDS = "\N{MICRO SIGN}s"
TEXT = 'größe \\xi """ \'\'\' {0} $x^$ </script><b>\0\nC:\\new "\\'
FACTORS = {
    "maxHeight": 2,
    "Hits": 3,
    "hits": 4,
    MICROSECONDS: 5,
    "Score": 6,
    "diversity": 7,
    "seconds": 8,
    "score_best": 9,
    "archive": 10,
    "x_val": 11,
}
"""Each of these stats is the score times its factor."""


class Wordy(games.Observer):
    features = (TEXT, "other")
    legend = caveat = TEXT

    def observe(self, state, tables, memory, rows):
        rows[0, :2] = state.steps - 1, state.luck


class Named(games.Game):
    title = TEXT
    actions = (TEXT, "other")
    stats = ("score", "steps", *FACTORS)
    observers = (Wordy,)
    generator = None

    def reset(self, state, tables, seed):
        state.score, state.steps, state.luck = 0, 0, seed % 7

    def step(self, state, tables, action):
        state.score += action + state.luck
        state.steps += 1
        return state.steps < 3

    def measure(self, state, tables, out):
        out[:] = [state.score, state.steps] + [state.score * each for each in FACTORS.values()]

    def traits(self, stats):
        return {"Best Game": stats["score"].max(axis=1)}

    def draw(self, state, tables):
        return Frame(4, 2, "#000000", [Text(2, 1, 0.3, TEXT, "#FFFFFF")], TEXT)


GAME = f"game={__file__}:Named"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return evo.train(
        game=f"{__file__}:Named",
        algo={"name": "map_elites", "axes": ["maxHeight", MICROSECONDS]},
        fitness=f"Hits + hits + {MICROSECONDS}",
        pop=6,
        generations=3,
        val={"episodes": 3},
        test={"episodes": 5},
        out=tmp_path_factory.mktemp("named") / "run",
    )


@pytest.mark.parametrize("stat", FACTORS)
def test_a_stat_has_its_own_columns(run, stat):
    history = run.history
    np.testing.assert_allclose(history[f"{stat}_mean"], FACTORS[stat] * history.score_mean)
    np.testing.assert_allclose(history[f"{stat}_val"], FACTORS[stat] * history.score_val)
    np.testing.assert_allclose(history.fitness_mean, 12 * history.score_mean)


def test_a_stat_is_plotted_under_its_name(run):
    results = find_results([run.path])
    metrics = [find_metric(results, stat) for stat in FACTORS]
    panels = draw_comparison(results, metrics, "generation").axes
    assert len(panels) == 3 * len(FACTORS)
    for training, factor in zip(panels[::3], FACTORS.values(), strict=True):
        np.testing.assert_allclose(training.lines[0].get_ydata(), factor * run.history.score_mean)
    titles = {axes.get_title() for axes in draw_diagnostics(results, "generation").axes}
    assert {"diversity", "diversity mean", "Score", "Hits", "hits"} <= titles


@pytest.mark.slow
def test_the_plot_has_a_test_table_for_each_stat(run, capsys):
    evaluation = evo.evaluate(game=f"{__file__}:Named", agent="random", episodes=5, out="floor")
    score = evaluation.estimate().value
    for stat, factor in (FACTORS | {"MAXHEIGHT": 2}).items():
        assert evaluation.estimate(stat).value == pytest.approx(factor * score)
    metrics = "metric=maxheight,Hits,best_game"
    assert plot.main([str(run.path), "floor", metrics, "out=plots", GAME]) == 0
    printed = capsys.readouterr().out
    assert "test maxHeight" in printed
    assert "test Best Game" in printed
    hits_table = printed.partition("test Hits")[2].partition("\n\n")[0]
    assert str(evaluation.estimate("Hits")).partition("interval ")[2][:-1] in hits_table
    report = Path("plots/report.html").read_text("utf-8")
    assert html.escape(TEXT) in report
    assert "</script><b>" not in report


def test_text_in_every_export(run):
    for suffix in ("py", "onnx", "html", "gif"):
        assert export.main([str(run.path), GAME, f"out=net.{suffix}"]) == 0
    module = runpy.run_path("net.py")
    assert " ".join(TEXT.split()) in " ".join(module["__doc__"].split())
    assert module["INPUTS"] == module["OUTPUTS"] == [TEXT, "other"]
    assert module["META"]["caveats"] == [f"observer=wordy: {TEXT}"]
    model = onnx.load("net.onnx")
    assert model.doc_string.endswith(TEXT)
    notes = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert notes["inputs"] == [TEXT, "other"]
    page = Path("net.html").read_text("utf-8")
    assert f"<h1>{html.escape(TEXT)}" in page
    assert "</script><b>" not in page


@pytest.mark.parametrize("letter", "ößξΩжЯ")
def test_pictures_draw_letters_and_not_boxes(letter):
    def pictures(text):
        in_shape = Frame(2, 2, "#000000", [Text(1, 1, 1, text, "#FFFFFF")], "")
        in_caption = Frame(2, 2, "#000000", [], text)
        return [render(frame, 60).tobytes() for frame in (in_shape, in_caption)]

    no_such_letter = "\U0010fffd"
    assert set(pictures(letter)).isdisjoint(pictures(no_such_letter) + pictures(""))


@pytest.mark.parametrize("name", ["score", "fitness", "a,b", "a\nb"])
def test_a_trait_that_would_spoil_the_history_is_refused(name):
    class Clashing(Named):
        def traits(self, stats):
            return {name: stats["score"].max(axis=1)}

    with pytest.raises(evo.InputError, match=r"Clashing: .*trait"):
        check_declarations(Clashing())


def test_a_history_refuses_a_column_that_it_could_not_read_back():
    with pytest.raises(evo.InputError, match="no comma or line break"):
        History().extended([{"low, high": 1}])


def test_a_stat_with_the_micro_sign_is_an_attribute():
    stats = StatTable([MICROSECONDS], np.full((1, 1, 1), 5))
    assert stats.µs == 5


def test_a_recording_keeps_the_names_of_its_features():
    names = ["Hits", "hits", 'Wall, "left"', "a;b;c;d;e;f;g"]
    features = np.arange(8, dtype=np.float32).reshape(2, 4)
    recording = Recording(np.arange(2), features, np.ones(2, np.float32))
    save_recording(Path("data.csv"), recording, names)
    assert load_recording(Path("data.csv"), names).features.tolist() == features.tolist()
    with pytest.raises(evo.InputError, match=r"\['label'\] cannot be columns"):
        save_recording(Path("data.csv"), recording, ["a", "b", "c", "label"])


@pytest.mark.parametrize("line_break", ["\r\n", "\r", "\x85", "\N{PARAGRAPH SEPARATOR}"])
def test_any_line_break_is_drawn_as_a_newline_is(line_break):
    def pixels(text):
        frame = Frame(1, 1, "#000000", [Text(0.5, 0.5, 0.1, text, "#ffffff")], text)
        return render(frame, 200, [text]).tobytes()

    assert pixels(f"one{line_break}two") == pixels("one\ntwo")
