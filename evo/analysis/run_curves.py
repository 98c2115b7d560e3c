"""The picture of one run: `curves.png`."""

import textwrap
from typing import TYPE_CHECKING

from evo.analysis.style import COLOURS, INK, drawing, literal, new_figure
from evo.config.tree import Tree
from evo.store.saved_run import SavedRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_run(run: SavedRun, summary: Tree | None) -> "Figure":
    """Draw score and fitness against generation, with the champion's test score if it has one."""
    config = run.config
    with drawing:
        figure, (score, fitness) = new_figure(1, 2, 5.2, 3.9)
        _draw_measure(score, run, "score")
        _draw_measure(fitness, run, "fitness")
        fitness.set_ylabel(literal(textwrap.shorten(f"fitness: {config['fitness']}", 50)))
        if summary:
            test = summary["test"]
            bounds = [test["score"] if test[end] is None else test[end] for end in ("low", "high")]
            score.errorbar(
                summary["champion"]["generation"],
                test["score"],
                [[test["score"] - bounds[0]], [bounds[1] - test["score"]]],
                fmt="D",
                color=INK,
                markersize=5,
                capsize=3,
                label="champion on test, 95% interval",
            )
        figure.legend(
            *score.get_legend_handles_labels(),
            loc="outside lower center",
            ncols=4,
            frameon=False,
            fontsize=9,
        )
        player = "" if "net" in config else f"agent={config['agent']['name']}, "
        title = (
            f"{config['game']['name']}: {player}algo={config['algo']['name']}, pop={config['pop']}"
        )
        figure.suptitle(
            literal("\n".join([f"{title}, seed={config['seed']}", *run.caveats])), fontsize=11
        )
    return figure


def _draw_measure(axes: "Axes", run: SavedRun, measure: str) -> None:
    from matplotlib.ticker import MaxNLocator

    lines = (
        ("best", "best in training", COLOURS[5], 1.0),
        ("mean", "population mean", COLOURS[0], 1.6),
        ("val", "validation", COLOURS[1], 1.6),
    )
    for suffix, label, colour, width in lines:
        points = run.history[["generation", f"{measure}_{suffix}"]].dropna().to_numpy().T
        marker = "o" if suffix == "val" or len(run.history) == 1 else None
        axes.plot(
            *points, color=colour, linewidth=width, marker=marker, markersize=2.5, label=label
        )
    axes.set(xlabel="generation", ylabel=measure)
    axes.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )
