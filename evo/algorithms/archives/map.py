"""What `archive()` returns: an archive as arrays with a place for every cell."""

from typing import NamedTuple

import numpy as np

from evo.algorithms.archives.archive import Archive
from evo.algorithms.archives.cells import Grid, cell_count
from games.core.contract import Array


class _Cells(NamedTuple):
    axes: tuple[str, ...]
    edges: list[Array]
    fitness: Array
    proven: Array


class ArchiveMap(_Cells):
    """The elites' fitness in each cell, and the figures of the whole. See `MapElites.archive`."""

    centroids: Array | None
    qd_score: float
    qd_offset: float
    coverage: float | None

    def __repr__(self) -> str:
        size = f"{np.isfinite(self.fitness).sum()} of {self.fitness.size} cells"
        return (
            f"<Archive of {self.axes}: {size}, qd_score={self.qd_score}, coverage={self.coverage}>"
        )

    @classmethod
    def of(cls, archive: Archive, axes: tuple[str, ...]) -> "ArchiveMap":
        """Describe an archive as it is now."""
        state, cells, elites = archive.state, archive.cells, archive.elite_members
        filled = state["cells"][elites]
        fitness = np.full(cells.shape, np.nan)
        fitness.flat[filled] = state["fitness"][elites]
        proven = np.zeros(cells.shape, bool)
        proven.flat[filled] = state["trials"][elites] >= archive.proven_trials
        is_grid = archive.is_grid
        edges = Grid(cells.shape if is_grid else (1,) * len(axes)).edges(archive.ranges)
        described = cls(axes, edges, fitness, proven)
        described.centroids = None if is_grid else archive.centres_of(np.arange(cell_count(cells)))
        described.qd_score, described.qd_offset = archive.qd_score, archive.qd_offset
        described.coverage = archive.coverage
        return described
