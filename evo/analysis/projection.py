"""An archive as it is seen along one or two of its axes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evo.algorithms.archives.archive import Archive
from evo.algorithms.archives.cells import Grid, cell_count, shares_of
from games.core.contract import Array

_MOST_BOXES = 200


class Projection(NamedTuple):
    """Equal boxes, each with the fittest of the elites that lie behind it."""

    edges: list[Array]
    """For each of its axes, the bounds of the boxes."""
    elites: Array
    """For each box, the number of that elite, or −1."""

    def of(self, values: Array) -> Array:
        """Return each box's value, given one for each elite. An empty box has NaN."""
        return np.where(self.elites < 0, np.nan, values[self.elites])


def projected(archive: Archive, axes: Sequence[int]) -> Projection:
    """Return the boxes along these axes. They are a grid's bins, unless those are too many."""
    members, axes = archive.numbered(), list(axes)
    cells, ranges = archive.state["cells"][members], archive.ranges[axes]
    if archive.is_grid:
        shape = tuple(min(archive.cells.shape[axis], _MOST_BOXES) for axis in axes)
        boxes = Grid(shape).cells_of(archive.cells.centres_of(cells)[:, axes])
    else:
        side = math.ceil(cell_count(archive.cells) ** (1 / len(axes)))
        shape = (min(side, _MOST_BOXES),) * len(axes)
        boxes = Grid(shape).cells_of(
            shares_of(archive.state["places"][members], archive.ranges)[:, axes]
        )
    fittest_first = np.argsort(-archive.state["fitness"][members], kind="stable")
    filled, first = np.unique(boxes[fittest_first], return_index=True)
    elites = np.full(shape, -1)
    elites.flat[filled] = fittest_first[first]
    return Projection(Grid(shape).edges(ranges), elites)


def rastered(archive: Archive, side: int) -> Projection:
    """Return the cells of a whole archive in their true shapes, with so many boxes on each axis."""
    shape = (side,) * len(archive.ranges)
    cells = archive.cells.cells_of(Grid(shape).centres_of(np.arange(math.prod(shape))))
    filled = archive.state["cells"][archive.numbered()]
    numbers = np.full(cell_count(archive.cells), -1)
    numbers[filled] = np.arange(len(filled))
    return Projection(Grid(shape).edges(archive.ranges), numbers[cells].reshape(shape))
