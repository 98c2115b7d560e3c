"""Figures that compare groups of runs."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.analysis.archive import draw_archives
from evo.analysis.bands import band
from evo.analysis.comparison import compare
from evo.analysis.groups import Results, as_typed
from evo.analysis.style import COLOURS, INK, drawing, literal, new_figure
from games.errors import InputError, suggest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DIAGNOSTICS, ARCHIVE = "diagnostics", "archive"
X_AXES = {"generation": "generation", "steps": "game steps", "seconds": "seconds"}
_MARKERS = "osD^vP*X<>"
_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (3, 3), (8, 1.5))
_LONGEST_TICK = 26
_GREY = "#666666"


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
        _add_legend(figure, results, with_references=True)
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
    """Draw each group's estimate beside a dot for each run's champion, and each reference's."""
    rows = compare(results, metric=metric).rows
    for index, row in enumerate(rows):
        if row.runs:
            places = index - 0.12 + np.linspace(-0.13, 0.13, row.runs + 2)[1:-1]
            axes.plot(places, row.scores, **_style(index), linestyle="none", alpha=0.6)
        if row.estimate:
            value, low, high = row.estimate
            reach = None if low is None or high is None else np.abs([[value - low], [high - value]])
            place = index + 0.16 * bool(row.runs)
            axes.errorbar(place, value, reach, fmt="_", color=INK, markersize=11, capsize=2.5)
    labels = _ticks(results)
    is_crowded = max(map(len, labels)) * len(labels) > 38
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), list(map(literal, labels)), **slant)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.set_xlabel(literal("" if results.references else results.varied))
    axes.grid(axis="x", visible=False)
    axes.set_title("test: each run's champion" if results.groups else "test", fontsize=10)


def _ticks(results: Results) -> list[str]:
    """Return a short name for each group and reference. A long one gets a number instead."""
    groups = [", ".join(map(as_typed, group.keys.values())) for group in results.groups]
    names = [*groups, *(reference.label.removeprefix("agent=") for reference in results.references)]
    return [name if len(name) <= _LONGEST_TICK else f"#{n}" for n, name in enumerate(names, 1)]


def _add_legend(figure: "Figure", results: Results, with_references: bool) -> None:
    from matplotlib.lines import Line2D

    named, entries = f"{results.varied}=" if results.varied else "", []
    for index, group in enumerate(results.groups):
        runs, done = len(group.runs), len(group.tests)
        count = (
            f"{runs} run{'s' * (runs > 1)}" if done == runs else f"{done} of {runs} runs finished"
        )
        entries.append((f"{named}{group.label} ({count})", _style(index)))
    if with_references:
        blank = {} if results.groups else {"linewidth": 0}
        entries += [
            (r.label, _reference_style(i) | blank) for i, r in enumerate(results.references)
        ]
    for index, tick in enumerate(_ticks(results)[: len(entries)]):
        if tick == f"#{index + 1}":
            entries[index] = (f"{tick}: {entries[index][0]}", entries[index][1])
    entries = [entry for entry in entries if results.groups or entry[0].startswith("#")]
    if any(len(group.tests) < len(group.runs) > 1 for group in results.groups):
        entries.append(("only some runs have come this far", {"color": INK, "linestyle": ":"}))
    if warning := _rules_warning(results):
        figure.suptitle(literal(warning), fontsize=9, style="italic")
    if not entries:
        return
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


def _rules_warning(results: Results) -> str:
    if len({repr(row.rules) for row in compare(results).rows if row.rules}) > 1:
        return "These were tested under different rules, so their scores do not compare."
    if any(key.partition(".")[0] == "game" for group in results.groups for key in group.keys):
        return (
            "Training and validation follow each group's own rules. Only the test is alike for all."
        )
    return ""
