"""The picture of one run: `curves.png`."""

import csv
import dataclasses
import functools
import re
import textwrap
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from evo.analysis.intervals import Estimate
from evo.analysis.style import COLOURS, INK, drawing, literal, new_figure
from evo.config.function import is_exact
from evo.config.tree import Tree
from evo.plugins.fingerprint import IN_PYTHON
from evo.store.history import History
from evo.store.saved_run import SavedRun
from games.core.contract import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_TITLE_LINE = 110
_LONGEST_AXIS_LABEL = 38
_MOST_ISLANDS_DRAWN = 64
_MANY_DECADES = 1e3
_DRAWN = (
    "generation",
    "island",
    *(f"{measure}_{kind}" for measure in ("score", "fitness") for kind in ("best", "mean", "val")),
)


@dataclasses.dataclass(frozen=True)
class RunInMemory:
    """What the curves need of a run. Unlike a `SavedRun`, it can be sent to another machine."""

    config: Tree
    rows: History
    island_rows: History
    caveats: list[str]

    @functools.cached_property
    def history(self) -> dict[str, Array]:
        """The columns, with a value for each generation."""
        return _columns(self.rows)

    @functools.cached_property
    def islands(self) -> dict[str, Array] | None:
        """The columns for each generation and island, or None if the run has no islands."""
        return _columns(self.island_rows) if self.island_rows.lines else None


Drawable = SavedRun | RunInMemory


def _columns(rows: History) -> dict[str, Array]:
    """Return the columns that are drawn. Pandas would take longer to load than this takes."""
    table = csv.DictReader(rows.lines, rows.columns)
    cells = [[float(row.get(name) or "nan") for name in _DRAWN] for row in table]
    return dict(zip(_DRAWN, np.reshape(cells, (-1, len(_DRAWN))).T, strict=True))


def draw_run(run: Drawable, summary: Tree | None) -> "Figure":
    """Return a figure of score and fitness against generation.

    With the run's `summary`, it also shows the champion's test score.
    """
    with drawing:
        figure, (score_axes, fitness_axes) = new_figure(rows=1, columns=2, width=5.2, height=3.9)
        _draw_measure(score_axes, run, "score")
        _draw_measure(fitness_axes, run, "fitness")
        fitness_label = textwrap.shorten(f"fitness: {run.config['fitness']}", _LONGEST_AXIS_LABEL)
        fitness_axes.set_ylabel(literal(fitness_label))
        if summary and summary["test"]:
            _draw_test_score(score_axes, summary)
        handles, labels = score_axes.get_legend_handles_labels()
        figure.legend(
            handles, labels, loc="outside lower center", ncols=5, frameon=False, fontsize=9
        )
        figure.suptitle(literal(_title(run)), fontsize=11)
    return figure


def _title(run: Drawable) -> str:
    """Return the run's main settings on one line, and its caveats below them."""
    config = run.config
    settings = f"algo={config['algo']['name']}, pop={config['pop']}, seed={config['seed']}"
    if config.get("islands", 1) > 1:
        settings = f"islands={config['islands']}, {settings}"
    if "net" not in config and "agent" in config:
        settings = f"agent={config['agent']['name']}, {settings}"
    subject = str(config.get("function") or config["game"]["name"]).removeprefix(IN_PYTHON)
    lines = [f"{subject}: {settings}"]
    if training := config.get("opponent"):  # The caveats name only the opponents of the test.
        validation = config["val"]["opponent"]
        curves = (
            f"Training against {', '.join(training)}; validation against {', '.join(validation)}"
        )
        lines.append(textwrap.shorten(curves, _LONGEST_TITLE_LINE))
    lines += [re.sub("^Against ", "Test against ", caveat) for caveat in run.caveats]
    return "\n".join(lines)


def _draw_test_score(axes: "Axes", summary: Tree) -> None:
    """Mark the champion's test score and its interval, at the generation that found it."""
    score, low, high = Estimate.of_result(summary["test"])
    below = 0 if low is None else score - low
    above = 0 if high is None else high - score
    axes.errorbar(
        summary["champion"]["generation"],
        score,
        yerr=[[below], [above]],
        fmt="D",
        color=INK,
        markersize=5,
        capsize=3,
        label="champion on test" if low is None else "champion on test, 95% interval",
    )


def _draw_islands(axes: "Axes", run: Drawable, measure: str) -> None:
    """Draw each island's mean as a thin line, to lie behind those of the whole run."""
    if run.islands is None:
        return
    generations, row = np.unique(run.islands["generation"], return_inverse=True)
    islands, column = np.unique(run.islands["island"], return_inverse=True)
    means = np.full((len(generations), len(islands)), np.nan)
    means[row, column] = run.islands[f"{measure}_mean"]
    shown = means[:, :_MOST_ISLANDS_DRAWN]
    lines = axes.plot(generations, shown, color=COLOURS[2], linewidth=0.6, alpha=0.55)
    which = "each island" if shown.shape == means.shape else f"the first {shown.shape[1]} islands"
    for line in lines[:1]:
        line.set_label(f"mean of {which}")


def _draw_measure(axes: "Axes", run: Drawable, measure: str) -> None:
    from matplotlib.ticker import MaxNLocator

    _draw_islands(axes, run, measure)
    lines = (
        ("best", "best in training", COLOURS[5], 1.0),
        ("mean", "population mean", COLOURS[0], 1.6),
        ("val", "validation", COLOURS[1], 1.6),
    )
    generations = np.asarray(run.history["generation"])
    for suffix, label, colour, width in lines[: 2 if is_exact(run.config) else 3]:
        values = np.asarray(run.history[f"{measure}_{suffix}"], float)
        is_known = ~np.isnan(values)
        marker = "o" if suffix == "val" or len(generations) == 1 else None
        axes.plot(
            generations[is_known],
            values[is_known],
            color=colour,
            linewidth=width,
            marker=marker,
            markersize=2.5,
            label=label,
        )
    axes.set(xlabel="generation", ylabel=measure)
    best = np.asarray(run.history[f"{measure}_best"], float)
    if "function" in run.config and len(best) and best.min() < _MANY_DECADES * best.max() <= 0:
        least_loss = -best[best < 0].max()  # A negated loss that falls towards 0 gets a log axis.
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(least_loss)))
        cast(Any, axes.yaxis.get_major_locator()).set_params(numticks=8)
    axes.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )
