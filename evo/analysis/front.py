"""Pareto fronts, with a panel for each pair of objectives."""

import itertools
import logging
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evo.analysis.groups import Results
from evo.analysis.style import COLOURS, INK, drawing, literal, new_grid
from evo.config.tree import Tree
from evo.store.front import Front
from games.core.contract import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

FRONT = "front"
_MOST_COLUMNS = 3
_LEGEND_CHARACTERS, _MARKER_CHARACTERS = 54, 7
_LEGEND_ROW_INCHES = 0.2
_LABEL_ROOM = 0.03  # As a share of a panel's side.
_MARKERS = "sD^vPX<>"
_EPISODES = {"test": "test episodes", "val": "validation episodes, which flatter them"}


class Series(NamedTuple):
    """What one entry of the legend stands for: some fronts, or else some single players."""

    label: str
    fronts: Sequence[Front] = ()
    points: Sequence[Mapping[str, float]] = ()
    """Each player's mean of each objective, by its name."""


def draw_fronts_of(results: Results) -> "Figure | None":
    """Return a figure with the front of every run that has one, or None if none has.

    The champions of other runs, and evaluated agents, are marked on it.
    """
    fronts = {one.label: [run.front for run in one.runs if run.front] for one in results.groups}
    if results.split == "val":  # A study on validation is not to see the test.
        fronts = {
            key: [one for one in found if one.split == "val"] for key, found in fronts.items()
        }
    names = {name for found in fronts.values() for front in found for name in front.objectives}
    if not names:
        return None
    series = [Series(label, found) for label, found in fronts.items() if found]
    others = {group.label: group.outcomes for group in results.groups if not fronts[group.label]}
    others |= {reference.label: [reference.outcome] for reference in results.references}
    for label, tests in others.items():
        points = [_plain_objectives(test, names) for test in tests]
        if points and len(points[0]) > 1:
            series.append(Series(label, points=points))
        else:
            logging.getLogger("evo").warning(
                f"{label} is not among the fronts. It has none yet, and a player can only be "
                "marked where it has been tested and the objectives are plain stats, as -steps is."
            )
    return draw_fronts(series)


def _plain_objectives(test: Tree, names: set[str]) -> dict[str, float]:
    """Return those objectives of a test that follow from its means: a stat, or its negative."""
    known = {f"-{stat}": -mean for stat, mean in test["stats"].items()} | test["stats"]
    return {name: known[name] for name in names if name in known}


def draw_fronts(series: Sequence[Series]) -> "Figure":
    """Return a figure of some series, of which at least one has a front."""
    fronts = [front for one in series for front in one.fronts]
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for front in fronts:
        for pair in itertools.combinations(front.objectives, 2):
            pairs.setdefault(frozenset(pair), pair)
    with drawing:
        size = (6.4, 4.4) if len(pairs) == 1 else (4.2, 3.5)
        figure, panels = new_grid(len(pairs), min(len(pairs), _MOST_COLUMNS), *size)
        for axes, pair in zip(panels, pairs.values(), strict=True):
            _draw_panel(axes, pair, series)
        episodes = " and ".join(sorted({_EPISODES[front.split] for front in fronts}))
        title = (
            f"Means and 95% intervals on {episodes}. Higher is better.\nA ring marks a champion."
        )
        figure.suptitle(title, fontsize=10)
        handles = {line.get_label(): line for axes in panels for line in axes.lines}
        if shown := [line for label, line in handles.items() if not str(label).startswith("_")]:
            _add_legend(figure, shown)
    return figure


def _add_legend(figure: "Figure", lines: "list[Line2D]") -> None:
    """Add a legend below the panels, narrow enough to fit one column of a page."""
    labels = [textwrap.fill(str(line.get_label()), _LEGEND_CHARACTERS) for line in lines]
    longest = max(len(part) for label in labels for part in label.splitlines())
    columns = max(_LEGEND_CHARACTERS // (longest + _MARKER_CHARACTERS), 1)
    figure.legend(
        lines, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    rows = sum(label.count("\n") + 1 for label in labels) / columns
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * rows)


def _draw_panel(axes: "Axes", pair: tuple[str, str], series: Sequence[Series]) -> None:
    axes.set(xlabel=literal(pair[0]), ylabel=literal(pair[1]))
    markers = itertools.cycle(_MARKERS)
    is_alone = sum(len(one.fronts) + len(one.points) for one in series) == 1
    for one, colour in zip(series, itertools.cycle(COLOURS)):
        label = literal(one.label) or None
        for front in one.fronts:
            if set(pair) <= set(front.objectives):
                _draw_front(axes, pair, front, label, colour, is_alone)
        if points := [point for point in one.points if set(pair) <= point.keys()]:
            x, y = ([point[name] for point in points] for name in pair)
            axes.plot(x, y, next(markers), color=colour, markeredgecolor=INK, label=label, zorder=4)


def _draw_front(
    axes: "Axes",
    pair: tuple[str, str],
    front: Front,
    label: str | None,
    colour: str,
    numbered: bool,
) -> None:
    columns = [front.objectives.index(name) for name in pair]
    (x, y), low, high = (values[:, columns].T for values in (front.means, front.low, front.high))
    axes.hlines(y, low[0], high[0], colour, linewidth=0.8, alpha=0.6)
    axes.vlines(x, low[1], high[1], colour, linewidth=0.8, alpha=0.6)
    if len(front.objectives) == 2:  # With more, neighbours in one panel need not be neighbours.
        axes.plot(np.sort(x), y[np.argsort(x)], color=colour, linewidth=0.7, alpha=0.4)
    axes.plot(x, y, "o", color=colour, markersize=3.5, label=label)
    axes.plot(x[front.best], y[front.best], "o", color=colour, markersize=9, fillstyle="none")
    if numbered:
        _number(axes, np.column_stack([x, y]))


def _number(axes: "Axes", places: Array) -> None:
    """Write each member's number beside its place, unless an earlier one's is in the way."""
    extents = np.ptp(np.nan_to_num(places), axis=0)
    written = np.zeros((0, 2))
    for member, place in enumerate(places):
        if not (np.abs(written - place) <= _LABEL_ROOM * extents).all(axis=1).any():
            axes.annotate(str(member), place, (4, 4), textcoords="offset points", fontsize=7)
            written = np.vstack([written, place])
