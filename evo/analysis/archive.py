"""The heat map of a MAP-Elites archive."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from evo.algorithms.map_elites import Archive, MapElites
from evo.analysis.elites import saved_archive
from evo.analysis.groups import Results
from evo.analysis.picks import best_runs
from evo.analysis.style import INK, drawing, literal, new_grid
from evo.store.run_folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_COLUMNS = 3
_FITNESS_LABEL = "the elite's mean fitness"


def draw_archives(results: Results) -> "Figure | None":
    """Return a figure with the archive of each group's best run, or None if no group has one."""
    groups = [
        one for one in results.groups if one.runs and one.settings["algo.name"] == MapElites.name
    ]
    archives = {
        title: saved.algorithm.archive()
        for title, run in best_runs(groups).items()
        if (saved := saved_archive(RunFolder(run.path)))
    }
    return draw_archive(archives) if archives else None


def draw_archive(archives: Mapping[str, Archive]) -> "Figure":
    """Return a figure with a panel for each archive, under its key as the title."""
    with drawing:
        figure, panels = new_grid(len(archives), min(len(archives), _MOST_COLUMNS), 5.2, 4.2)
        for axes, (title, archive) in zip(panels, archives.items(), strict=True):
            _draw_panel(figure, axes, title, archive)
    return figure


def _draw_panel(figure: "Figure", axes: "Axes", title: str, archive: Archive) -> None:
    """Draw two axes as a heat map, and one as bars. A cell without an elite stays blank."""
    from matplotlib import colormaps, colors

    names = [literal(name.replace("_", " ")) for name in archive.axes]
    edges = archive.edges
    centres = [(bounds[:-1] + bounds[1:]) / 2 for bounds in edges]
    filled = np.isfinite(archive.fitness)
    unproven = filled & ~archive.proven
    unproven_cells = np.nonzero(unproven)
    axes.grid(visible=False)
    axes.set_xlabel(names[0])
    dots_x = centres[0][unproven_cells[0]]
    if len(names) == 2:
        axes.set_ylabel(names[1])
        mesh = axes.pcolormesh(edges[0], edges[1], archive.fitness.T, cmap="viridis")
        figure.colorbar(mesh, label=_FITNESS_LABEL)
        dots_y = centres[1][unproven_cells[1]]
    else:
        from_0_to_1 = colors.Normalize()(np.ma.masked_invalid(archive.fitness))
        shades = colormaps["viridis"](from_0_to_1)
        axes.bar(edges[0][:-1], archive.fitness, np.diff(edges[0]), align="edge", color=shades)
        axes.set_ylabel(_FITNESS_LABEL)
        dots_y = archive.fitness[unproven]
    axes.plot(dots_x, dots_y, "o", markersize=3.5, markerfacecolor="white", markeredgecolor=INK)
    subtitle = f"{filled.sum()} of {filled.size} cells filled"
    if unproven.any():
        subtitle += "; a dot marks under 3 trials"
    axes.set_title(literal(f"{title}\n{subtitle}".strip()), fontsize=10)
