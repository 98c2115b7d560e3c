"""Which cells of a grid make up the tuples. A cell's number counts row by row, from 0."""

import itertools

import numpy as np

from games.core.contract import Array

Cells = tuple[int, ...]

_STRAIGHT = ((0, 1), (1, 0))
_DIAGONAL = ((1, 1), (1, -1))


def mappings(height: int, width: int, symmetry: str) -> Array:
    """Return where each symmetry takes each cell: (symmetries, cells)."""
    grid = np.arange(height * width).reshape(height, width)
    images = [grid]
    if symmetry != "none":
        images.append(grid[:, ::-1])
    if symmetry == "square":
        images += [image[::-1] for image in images]
        images += [image.T for image in images]
    return np.array([image.ravel() for image in images])


def lines(height: int, width: int, length: int, diagonals: bool, symmetries: Array) -> list[Cells]:
    """Return every straight run of so many cells, but none that is another one's image."""
    found: dict[Cells, Cells] = {}
    steps = _STRAIGHT + _DIAGONAL if diagonals else _STRAIGHT
    for (down, across), row, column in itertools.product(steps, range(height), range(width)):
        places = [(row + down * step, column + across * step) for step in range(length)]
        if all(0 <= y < height and 0 <= x < width for y, x in places):
            cells = tuple(y * width + x for y, x in places)
            first_image = min(map(tuple, np.sort(symmetries[:, cells], axis=1).tolist()))
            found.setdefault(first_image, cells)
    return list(found.values())
