"""The heat maps of an archive: the optimistic one, and beside it the corrected one."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evo.algorithms.archives.archive import Archive
from evo.algorithms.archives.cells import cell_count
from evo.analysis.elites import RunArchive, may_have_archive, saved_archive
from evo.analysis.groups import Results
from evo.analysis.intervals import counted, number
from evo.analysis.picks import best_runs
from evo.analysis.projection import projected, rastered
from evo.analysis.style import INK, drawing, literal, new_grid
from evo.store.run_folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_COLUMNS = 3
_MOST_AXES = 6
_TITLE_WIDTH = 48
_RASTER_SIDE = 400
_MOST_BINS_FOR_DOTS = 40  # With more, the dots would hide the colours.
_FITNESS_LABEL = "the elite's mean fitness"


class _Panel(NamedTuple):
    title: str
    run: RunArchive
    archive: Archive
    axes: Sequence[int]


def draw_archives(results: Results) -> "Figure | None":
    """Return a figure with the archive of each group's best run, or None if no group has one."""
    groups = [one for one in results.groups if one.runs and may_have_archive(one.runs[0].config)]
    archives = {
        title: saved
        for title, run in best_runs(groups).items()
        if (saved := saved_archive(RunFolder(run.path)))
    }
    if not archives:
        return None
    lowest = min(one.optimistic.qd_offset for one in archives.values())
    return draw_archive({title: one.counted_from(lowest) for title, one in archives.items()})


def draw_archive(archives: Mapping[str, RunArchive]) -> "Figure":
    """Return a figure with the panels of each archive, under its key as their title."""
    rows = [row for title, run in archives.items() for row in _rows_of(title, run)]
    across = max(map(len, rows))
    panels = [panel for row in rows for panel in (*row, None)[:across]]
    columns = across if across > 1 else min(len(panels), _MOST_COLUMNS)
    with drawing:
        figure, panes = new_grid(len(panels), columns, 5.2, 4.2)
        for pane, panel in zip(panes, panels, strict=True):
            if panel:
                _draw_panel(figure, pane, panel)
            else:
                pane.remove()
    return figure


def _rows_of(title: str, run: RunArchive) -> list[list[_Panel]]:
    """Return a row for each two axes. An odd one is shown with the first."""
    count = min(len(run.axes), _MOST_AXES)
    pairs = [sorted({first, (first + 1) % count}) for first in range(0, count, 2)]
    shown = {"": run.optimistic}
    if run.retest and run.corrected:
        corrected = f"corrected: on {counted(run.retest.episodes, 'test episode')} each"
        shown = {"optimistic: as in training": run.optimistic, corrected: run.corrected}
    return [
        [
            _Panel(f"{textwrap.fill(title, _TITLE_WIDTH)}\n{kind}".strip(), run, one, pair)
            for kind, one in shown.items()
        ]
        for pair in pairs
    ]


def _draw_panel(figure: "Figure", pane: "Axes", panel: _Panel) -> None:
    """Draw two axes as a heat map, and one as bars. A cell without an elite stays blank."""
    title, run, archive, axes = panel
    is_whole = len(axes) == len(run.axes)
    as_cells = is_whole and not archive.is_grid
    boxes = rastered(archive, _RASTER_SIDE) if as_cells else projected(archive, axes)
    members = archive.numbered()
    fitness = boxes.of(archive.state["fitness"][members])
    names = [literal(run.axes[axis].replace("_", " ")) for axis in axes]
    low, high = _fitness_range(run)
    pane.grid(visible=False)
    pane.set_xlabel(names[0])
    if len(axes) == 2:
        pane.set_ylabel(names[1])
        mesh = pane.pcolormesh(*boxes.edges, fitness.T, vmin=low, vmax=high, rasterized=True)
        figure.colorbar(mesh, label=_FITNESS_LABEL if is_whole else "the best over the other axes")
    else:
        floor = min(archive.qd_offset, low)
        pane.stairs(np.nan_to_num(fitness, nan=floor), *boxes.edges, baseline=floor, fill=True)
        pane.set(ylabel=_FITNESS_LABEL, xlim=boxes.edges[0][[0, -1]])
        pane.set_ylim(floor, high + 0.05 * (high - floor or 1))

    cells = cell_count(archive.cells)
    lines = [title, f"{len(members):,} of {cells:,} cells, QD score {number(archive.qd_score)}"]
    if archive.qd_offset:
        lines[-1] += f" from {archive.qd_offset:g}"
    unproven = np.nonzero(boxes.of(archive.state["trials"][members]) < archive.proven_trials)
    if len(unproven[0]) and max(fitness.shape) <= _MOST_BINS_FOR_DOTS:
        dots = [
            (ends[at] + ends[at + 1]) / 2 for ends, at in zip(boxes.edges, unproven, strict=True)
        ]
        x, y = (*dots, fitness[unproven])[:2]
        pane.plot(x, y, "o", markersize=3.5, markerfacecolor="white", markeredgecolor=INK)
        lines[-1] += "\na dot marks under 3 trials"
    pane.set_title(literal("\n".join(lines).strip()), fontsize=10)


def _fitness_range(run: RunArchive) -> tuple[float, float]:
    """Return the ends of the one scale that all panels of a run have."""
    archives = [one for one in (run.optimistic, run.corrected) if one]
    fitness = np.concatenate([one.state["fitness"][one.elite_members] for one in archives])
    return float(fitness.min()), float(fitness.max())
