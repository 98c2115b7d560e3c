"""Figures that compare groups of runs."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.analysis.archive import draw_archives
from evo.analysis.bands import band
from evo.analysis.comparison import compare
from evo.analysis.groups import Results
from evo.analysis.legend import add_legend, group_style, reference_style, short_names
from evo.analysis.style import INK, drawing, literal, new_figure
from games.errors import InputError, suggest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DIAGNOSTICS, ARCHIVE = "diagnostics", "archive"
X_AXES = {"generation": "generation", "steps": "game steps", "seconds": "seconds"}


def metrics_of(results: Results) -> list[str]:
    """Return what can be plotted: each stat, and each other column of the histories."""
    columns = [
        str(name)
        for g in results.groups
        for run in g.runs
        for name in run.history.dropna(axis=1, how="all")
    ]
    names = [c.removesuffix("_mean") for c in columns if c not in X_AXES and not c.endswith("_val")]
    return list(dict.fromkeys(names))


def tested_metrics(results: Results) -> set[str]:
    """Return the stats that the test episodes were measured by."""
    tests = [test for group in results.groups for test in group.tests]
    return {
        name for test in (*tests, *(r.test for r in results.references)) for name in test["stats"]
    }


def draw_comparison(results: Results, metrics: Sequence[str], x: str) -> "Figure":
    """Draw a row for each metric: in training, on validation, and each champion on the test."""
    known, tested = metrics_of(results), tested_metrics(results)
    if not known and not tested:
        raise InputError("No run has finished a generation yet. Try again in a moment.")
    if {DIAGNOSTICS, ARCHIVE} & set(metrics):
        if len(metrics) > 1:
            raise InputError(
                f"metric={DIAGNOSTICS} and metric={ARCHIVE} each need a figure of their own."
            )
        figure = draw_archives(results) if ARCHIVE in metrics else draw_diagnostics(results, x)
        if figure is None or not known:
            raise InputError(f"metric={metrics[0]}: none of these results has any.")
        return figure
    columns_of_runs = {name for g in results.groups for run in g.runs for name in run.history}
    layout = []
    for metric in metrics:
        if metric not in (*known, *tested, *columns_of_runs):
            choices = suggest(metric, [*(known or sorted(tested)), DIAGNOSTICS, ARCHIVE])
            raise InputError(f"metric={metric} is not known. {choices}")
        columns = {
            "training: population mean": f"{metric}_mean",
            "validation: best candidate": f"{metric}_val",
        }
        if f"{metric}_mean" not in columns_of_runs:
            columns = {"": metric} if metric in columns_of_runs else {}
        layout.append((metric, columns))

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
        add_legend(figure, results, with_references=True)
    return figure


def draw_diagnostics(results: Results, x: str) -> "Figure":
    """Draw a small panel for each diagnostic and stat, unless it is constant or the score again."""
    histories = [run.history for group in results.groups for run in group.runs]
    columns = {}
    for name in metrics_of(results):
        column = f"{name}_mean" if any(f"{name}_mean" in table for table in histories) else name
        tables = [table for table in histories if column in table and "score_mean" in table]
        is_score = all(np.ptp(table[column] - table["score_mean"]) < 1e-6 for table in tables)
        is_constant = len({value for table in tables for value in table[column].dropna()}) < 2
        if not name.startswith(("score", "fitness")) and not is_score and not is_constant:
            columns[name] = column
    with drawing:
        figure, panels = new_figure(max(math.ceil(len(columns) / 4), 1), 4, 2.95, 2.3)
        for axes, (name, column) in zip(panels, columns.items(), strict=False):
            _draw_curves(axes, results, x, column)
            axes.set_title(literal(name.replace("_", " ")), fontsize=10)
        for axes in panels[len(columns) :]:
            axes.remove()
        add_legend(figure, results, with_references=False)
    return figure


def _draw_curves(axes: "Axes", results: Results, x: str, column: str) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    for index, group in enumerate(results.groups):
        if (curve := band(group, x, column)) is None:
            continue
        style, whole = group_style(index), int(curve.whole.sum())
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


def _draw_references(axes: "Axes", results: Results, metric: str) -> None:
    for index, reference in enumerate(results.references):
        if metric in reference.test["stats"]:
            axes.axhline(reference.test["stats"][metric], **reference_style(index))


def _draw_tests(axes: "Axes", results: Results, metric: str) -> None:
    """Draw each group's estimate beside a dot for each run's champion, and each reference's."""
    rows = compare(results, metric=metric).rows
    for index, row in enumerate(rows):
        if row.runs:
            places = index - 0.12 + np.linspace(-0.13, 0.13, row.runs + 2)[1:-1]
            axes.plot(places, row.scores, **group_style(index), linestyle="none", alpha=0.6)
        if row.estimate:
            value, low, high = row.estimate
            reach = None if low is None or high is None else np.abs([[value - low], [high - value]])
            place = index + 0.16 * bool(row.runs)
            axes.errorbar(place, value, reach, fmt="_", color=INK, markersize=11, capsize=2.5)
    labels = short_names(results)
    is_crowded = max(map(len, labels)) * len(labels) > 38
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), list(map(literal, labels)), **slant)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.set_xlabel(literal("" if results.references else results.varied))
    axes.grid(axis="x", visible=False)
    axes.set_title("test: each run's champion" if results.groups else "test", fontsize=10)
