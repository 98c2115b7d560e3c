"""The two ways to cut a space of behaviours into numbered cells.

Here a point has a share from 0 to 1 for each axis, so that all axes count the same.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from games.core.contract import Array
from games.jit.kernel import kernel

_EDGE_SLACK = 1e-9
"""A point on an edge belongs to the higher cell, even if it is rounded down by this share of one.
For example, 29 / 100 * 100 is 28.999999999999996."""
_LLOYD_ROUNDS = 10
_SAMPLES_PER_CELL, _FEWEST_SAMPLES = 10, 50_000
_ROUGHLY = 2.0  # Lloyd's rounds take a centroid that is up to 3 times as far as the nearest.
_EXACT_AXES = 4  # With more, finding the very nearest takes many times as long.


class Grid(NamedTuple):
    """Equal boxes, numbered as `np.ravel_multi_index` does."""

    shape: tuple[int, ...]
    """The bins along each axis."""

    def cells_of(self, points: Array) -> Array:
        """Return the cell (any,) of each point (any, axes)."""
        return _boxes_of(np.ascontiguousarray(points), np.array(self.shape))

    def centres_of(self, cells: Array) -> Array:
        """Return the middle (any, axes) of each cell (any,)."""
        centres: Array = (np.column_stack(np.unravel_index(cells, self.shape)) + 0.5) / self.shape
        return centres

    def edges(self, ranges: Array) -> list[Array]:
        """Return the bounds (bins + 1,) of the cells along each of the ranges (axes, 2)."""
        each = zip(ranges, self.shape, strict=True)
        return [np.linspace(low, high, bins + 1) for (low, high), bins in each]


class Voronoi(NamedTuple):
    """A cell is all that is nearest to one centroid."""

    centroids: Array
    """(cells, axes)."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The cells lie in one row."""
        return (len(self.centroids),)

    def cells_of(self, points: Array) -> Array:
        """Return the cell (any,) of each point (any, axes)."""
        tree = _tree_of(self.centroids.tobytes(), self.centroids.shape[1])
        return np.asarray(tree.query(points)[1], np.int64)

    def centres_of(self, cells: Array) -> Array:
        """Return the centroid (any, axes) of each cell (any,)."""
        centres: Array = self.centroids[cells]
        return centres


@kernel
def shares_of(places: Array, ranges: Array) -> Array:
    """Return the points of places (any, axes) in ranges (axes, 2). Outside those, the nearest."""
    points = np.empty(places.shape)
    for row in range(len(places)):
        for axis in range(len(ranges)):
            low, high = ranges[axis, 0], ranges[axis, 1]
            points[row, axis] = min(max((places[row, axis] - low) / (high - low), 0.0), 1.0)
    return points


@kernel
def _boxes_of(points: Array, shape: Array) -> Array:
    cells = np.zeros(len(points), np.int64)
    for row in range(len(points)):
        for axis, bins in enumerate(shape):
            along = min(int(points[row, axis] * bins + _EDGE_SLACK), bins - 1)
            cells[row] = cells[row] * bins + along
    return cells


@functools.lru_cache(maxsize=2)
def even_centroids(count: int, axes: int) -> Array:
    """Return the centroids (count, axes) of cells of about one size. They depend on no seed.

    This is the centroidal Voronoi tessellation of Vassiliades, Chatzilygeroudis and Mouret (2018):
    k-means on random points. Each round draws new ones.
    """
    from scipy.spatial import KDTree  # It is slow to load.

    rng = np.random.default_rng(0)
    centroids = rng.random((count, axes))
    for _ in range(_LLOYD_ROUNDS):
        points = rng.random((max(_SAMPLES_PER_CELL * count, _FEWEST_SAMPLES), axes))
        nearest = KDTree(centroids).query(points, eps=_ROUGHLY * (axes > _EXACT_AXES))[1]
        sums = np.column_stack([np.bincount(nearest, axis, count) for axis in points.T])
        centroids = (centroids + sums) / (1 + np.bincount(nearest, minlength=count))[:, None]
    centroids.flags.writeable = False
    return centroids


def cell_count(cells: Grid | Voronoi) -> int:
    """Return how many cells there are."""
    return math.prod(cells.shape)


@functools.lru_cache(maxsize=2)
def _tree_of(centroids: bytes, axes: int) -> Any:
    from scipy.spatial import KDTree

    return KDTree(np.frombuffer(centroids).reshape(-1, axes))
