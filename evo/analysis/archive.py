"""The heat map of a MAP-Elites archive."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from evo.algorithms.map_elites import Archive, MapElites
from evo.analysis.groups import Results
from evo.analysis.picks import best_run
from evo.analysis.style import INK, drawing, literal, new_figure
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.run_folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def archive_of(checkpoint: Checkpoint) -> Archive | None:
    """Return a run's archive, if it has one yet."""
    settings = dict(checkpoint.config["algo"])
    if settings.pop("name") != MapElites.name or checkpoint.generations == 0:
        return None
    pop, genes = checkpoint.genomes.shape
    algorithm = MapElites(genes=genes, pop=pop, **settings)
    algorithm.state = checkpoint.algorithm
    return algorithm.archive()


def draw_archives(results: Results) -> "Figure | None":
    """Draw the archive of each group's best run, if any has one."""
    archives = {}
    for group in results.groups:
        run = best_run(group) if group.runs[0].config["algo"]["name"] == MapElites.name else None
        if run and (archive := archive_of(load_checkpoint(RunFolder(run.path).checkpoint))):
            archives[f"{group.label}, seed={run.config['seed']}"] = archive
    return draw_archive(archives) if archives else None


def draw_archive(archives: Mapping[str, Archive]) -> "Figure":
    """Draw each titled archive. A blank cell has no elite."""
    columns = min(len(archives), 3)
    with drawing:
        figure, panels = new_figure(math.ceil(len(archives) / columns), columns, 5.2, 4.2)
        for axes, (title, archive) in zip(panels, archives.items(), strict=False):
            names = [literal(name.replace("_", " ")) for name in archive.axes]
            axes.grid(visible=False)
            axes.set_xlabel(names[0])
            edges, unproven = archive.edges, np.isfinite(archive.fitness) & ~archive.proven
            spots = [
                (ends[at] + ends[at + 1]) / 2
                for ends, at in zip(edges, np.nonzero(unproven), strict=True)
            ]
            if len(names) == 2:
                axes.set_ylabel(names[1])
                mesh = axes.pcolormesh(edges[0], edges[1], archive.fitness.T, cmap="viridis")
                figure.colorbar(mesh, label="the elite's mean fitness")
            else:
                from matplotlib import colormaps, colors

                shades = colormaps["viridis"](
                    colors.Normalize()(np.ma.masked_invalid(archive.fitness))
                )
                axes.bar(
                    edges[0][:-1], archive.fitness, np.diff(edges[0]), align="edge", color=shades
                )
                axes.set_ylabel("the elite's mean fitness")
                spots.append(archive.fitness[unproven])
            axes.plot(*spots, "o", markersize=3.5, markerfacecolor="white", markeredgecolor=INK)
            filled = f"{np.isfinite(archive.fitness).sum()} of {archive.fitness.size} cells filled"
            filled += "; a dot marks under 3 trials" * bool(unproven.any())
            axes.set_title(literal(f"{title}\n{filled}".strip()), fontsize=10)
        for axes in panels[len(archives) :]:
            axes.remove()
    return figure
