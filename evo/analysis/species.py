"""A run's species, as stacked bands."""

from typing import TYPE_CHECKING

import numpy as np

from evo.analysis.groups import Results
from evo.analysis.picks import best_runs
from evo.analysis.style import COLOURS, drawing, literal, new_grid
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import RunFolder
from games.core.contract import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SPECIES = "species"
_MOST_COLUMNS = 2
_THINNEST_WITH_EDGE = 0.005  # As a share of the height. A white edge would hide a thinner band.


def draw_species(results: Results) -> "Figure | None":
    """Return a figure with the species of each group's best run, or None if no group has any."""
    censuses = {}
    for title, run in best_runs(results.groups).items():
        if SPECIES in run.history:
            populations = load_checkpoint(RunFolder(run.path).checkpoint).populations
            found = [one.state["census"] for one in populations if "census" in one.state]
            if found and len(found[0]):
                censuses[title] = found
    if not censuses:
        return None
    with drawing:
        figure, panels = new_grid(len(censuses), min(len(censuses), _MOST_COLUMNS), 6.4, 3.6)
        for axes, (title, found) in zip(panels, censuses.items(), strict=True):
            _draw_bands(axes, found)
            axes.set_title(literal(title), fontsize=10)
    return figure


def _draw_bands(axes: "Axes", censuses: list[Array]) -> None:
    """Draw a band for each species, the oldest lowest. Populations lie above one another.

    A census has a row of generation, species and size for each species that has lived in one.
    """
    from matplotlib.collections import PolyCollection
    from matplotlib.ticker import MaxNLocator

    last = int(censuses[0][-1, 0])
    floor = np.zeros(last + 1)
    outlines, colours, widest = [], [], []
    for census in censuses:
        by_species = census[np.argsort(census[:, 1], kind="stable")]
        for rows in np.split(by_species, np.flatnonzero(np.diff(by_species[:, 1])) + 1):
            generations, names, sizes = rows.T
            shown = np.arange(max(generations[0] - 1, 0), min(generations[-1] + 1, last) + 1)
            lower_edge = np.column_stack([shown, floor[shown]])
            floor[generations] += sizes
            outlines.append(np.vstack([lower_edge, np.column_stack([shown, floor[shown]])[::-1]]))
            colours.append(COLOURS[names[0] % len(COLOURS)])
            widest.append(sizes.max())
    # There may be tens of thousands, which is too many for an artist each.
    edges = np.where(np.array(widest) >= _THINNEST_WITH_EDGE * floor.max(), 0.3, 0)
    bands = PolyCollection(outlines, facecolor=colours, edgecolor="white", linewidth=edges)
    axes.add_collection(bands, autolim=False)
    axes.set(xlabel="generation", ylabel="genomes, by species", xlim=(0, max(last, 1)))
    axes.set_ylim(0, floor.max())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
