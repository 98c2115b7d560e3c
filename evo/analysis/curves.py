"""Figures that compare groups of runs."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.analysis.bands import band
from evo.analysis.groups import Results, as_typed
from evo.analysis.statistics import run_estimate
from evo.analysis.style import COLOURS, INK, drawing, literal, new_figure
from games.errors import InputError, suggest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DIAGNOSTICS = "diagnostics"
X_AXES = {"generation": "generation", "steps": "game steps", "seconds": "seconds"}
_MARKERS = "osD^vP*X<>"
_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (3, 3), (8, 1.5))
_GREY = "#666666"


def metrics_of(results: Results) -> list[str]:
    """Return what can be plotted: each stat, and each other column of the histories."""
    columns = [str(name) for group in results.groups for run in group.runs for name in run.history]
    names = [c.removesuffix("_mean") for c in columns if c not in X_AXES and not c.endswith("_val")]
    return list(dict.fromkeys(names))


def draw_comparison(results: Results, metrics: Sequence[str], x: str) -> "Figure":
    """Draw a row for each metric: in training, on validation, and each champion on the test."""
    known = metrics_of(results)
    if list(metrics) == [DIAGNOSTICS] and known:
        return draw_diagnostics(results, x)
    tests = [test for group in results.groups for test in group.tests]
    tested = {
        name for test in (*tests, *(r.test for r in results.references)) for name in test["stats"]
    }
    if not known and not tested:
        raise InputError("No run has finished a generation yet. Try again in a moment.")
    layout = []
    for metric in metrics:
        if metric not in (*known, *tested):
            choices = suggest(metric, [*(known or sorted(tested)), DIAGNOSTICS])
            raise InputError(f"metric={metric} is not known. {choices}")
        is_stat = any(f"{metric}_mean" in run.history for g in results.groups for run in g.runs)
        columns = {
            "training: population mean": f"{metric}_mean",
            "validation: best candidate": f"{metric}_val",
        }
        layout.append((metric, columns if is_stat else {"training": metric} if known else {}))

    with drawing:
        width = max(len(columns) + (metric in tested) for metric, columns in layout)
        figure, panels = new_figure(len(layout), width, 3.9 if width > 1 else 6.4, 3.3)
        for index, (metric, columns) in enumerate(layout):
            row = panels[index * width : (index + 1) * width]
            for axes, (title, column) in zip(row, columns.items(), strict=False):
                _draw_curves(axes, results, x, column)
                _draw_references(axes, results, metric)
                axes.set_title(title, fontsize=10)
            if metric in tested:
                _draw_tests(row[len(columns)], results, metric)
            for axes in row[1:]:
                axes.sharey(row[0])
            for axes in row[len(columns) + (metric in tested) :]:
                axes.remove()
            row[0].autoscale(axis="y")
            row[0].set_ylabel(literal(metric.replace("_", " ")))
        _add_legend(figure, results, with_references=True)
    return figure


def draw_diagnostics(results: Results, x: str) -> "Figure":
    """Draw a small panel for each diagnostic and stat, but for those that repeat the score."""
    histories = [run.history for group in results.groups for run in group.runs]
    columns = {}
    for name in metrics_of(results):
        column = f"{name}_mean" if any(f"{name}_mean" in table for table in histories) else name
        tables = [table for table in histories if column in table and "score_mean" in table]
        is_score = all(np.ptp(table[column] - table["score_mean"]) < 1e-6 for table in tables)
        if not name.startswith(("score", "fitness")) and not is_score:
            columns[name] = column
    with drawing:
        figure, panels = new_figure(max(math.ceil(len(columns) / 4), 1), 4, 2.95, 2.3)
        for axes, (name, column) in zip(panels, columns.items(), strict=False):
            _draw_curves(axes, results, x, column)
            axes.set_title(literal(name.replace("_", " ")), fontsize=10)
        for axes in panels[len(columns) :]:
            axes.remove()
        _add_legend(figure, results, with_references=False)
    return figure


def _style(index: int) -> dict[str, Any]:
    """Colour and marker differ together, so that a figure also works in grey."""
    colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.5}


def _draw_curves(axes: "Axes", results: Results, x: str, column: str) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    for index, group in enumerate(results.groups):
        if (curve := band(group, x, column)) is None:
            continue
        style, whole = _style(index), int(curve.whole.sum())
        every = max(whole // 5, 1)
        marked = (index * every // len(results.groups), every)
        axes.fill_between(
            curve.x, curve.low, curve.high, color=style["color"], alpha=0.16, linewidth=0
        )
        axes.plot(curve.x[:whole], curve.centre[:whole], markevery=marked, **style)
        rest = slice(max(whole - 1, 0), None)
        axes.plot(curve.x[rest], curve.centre[rest], ":", color=style["color"], linewidth=1.2)
    axes.set_xlabel(X_AXES[x])
    axes.xaxis.set_major_locator(
        MaxNLocator(5, integer=x != "seconds", steps=[1, 2, 5, 10], min_n_ticks=1)
    )
    if x == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _reference_style(index: int) -> dict[str, Any]:
    return {"color": _GREY, "dashes": _DASHES[index % len(_DASHES)], "linewidth": 1.2}


def _draw_references(axes: "Axes", results: Results, metric: str) -> None:
    for index, reference in enumerate(results.references):
        if metric in reference.test["stats"]:
            axes.axhline(reference.test["stats"][metric], **_reference_style(index))


def _draw_tests(axes: "Axes", results: Results, metric: str) -> None:
    """Draw a dot for each run's champion, and beside them the group's estimate."""
    for index, group in enumerate(results.groups):
        values = np.array(
            [test["stats"][metric] for test in group.tests if metric in test["stats"]]
        )
        if len(values):
            places = index - 0.12 + np.linspace(-0.13, 0.13, len(values) + 2)[1:-1]
            axes.plot(places, values, **_style(index), linestyle="none", alpha=0.6)
            value, low, high = run_estimate(values)
            reach = None if low is None or high is None else np.abs([[value - low], [high - value]])
            axes.errorbar(
                index + 0.16, value, reach, fmt="_", color=INK, markersize=11, capsize=2.5
            )
    _draw_references(axes, results, metric)
    values_of = [", ".join(map(as_typed, group.keys.values())) for group in results.groups]
    labels = [literal(_short(text, 26)) for text in values_of]
    is_crowded = max(map(len, labels), default=0) * len(labels) > 38
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.set_xlim(-0.6, max(len(labels), 1) - 0.4)
    axes.set_xlabel(literal(results.varied))
    axes.grid(axis="x", visible=False)
    axes.set_title("test: each run's champion", fontsize=10)


def _add_legend(figure: "Figure", results: Results, with_references: bool) -> None:
    from matplotlib.lines import Line2D

    named = f"{results.varied}=" if results.varied else ""
    entries = [
        (
            f"{named}{group.label} ({len(group.runs)} run{'s' * (len(group.runs) > 1)})",
            _style(index),
        )
        for index, group in enumerate(results.groups)
    ]
    if with_references:
        entries += [(r.label, _reference_style(i)) for i, r in enumerate(results.references)]
    width, height = figure.get_size_inches()
    labels = [textwrap.fill(label, int(width * 11)) for label, _ in entries]
    across = min(max(int(width * 13 / (max(map(len, labels)) + 8)), 1), len(labels))
    handles = [Line2D([], [], **style) for _, style in entries]
    figure.legend(
        handles,
        list(map(literal, labels)),
        loc="outside lower center",
        ncols=across,
        frameon=False,
        fontsize=9,
    )
    figure.set_size_inches(width, height + 0.22 * math.ceil(len(labels) / across))


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
