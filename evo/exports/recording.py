"""Frames as JSON, for the page that draws them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from games.core.drawing import Frame, Line, Polygon, Shape, Sprite

_LARGEST_VALUE = 1e300  # Stands in for infinity, which JSON lacks.
_WITH_POINTS = (Line, Polygon)


class Recording:
    """Turns frames and sprites into JSON data, and lists each distinct shape once in `shapes`.

    A frame names its shapes by runs of their numbers in that list. Most of a picture stays from
    one frame to the next, so a long game takes little room.
    """

    def __init__(self) -> None:
        self.shapes: list[list[Any]] = []
        self._numbers: dict[tuple[Any, ...], int] = {}

    def add(self, picture: Frame | Sprite) -> dict[str, Any]:
        """Return the fields of a frame or a sprite, with its shapes as runs of numbers."""
        return {
            name: self._runs(value) if name == "shapes" else np.asarray(value).tolist()
            for name, value in picture._asdict().items()
        }

    def _runs(self, shapes: Iterable[Shape]) -> list[int]:
        """Return the first number and the length of each run, in one list.

        For example, the shapes numbered 4, 5, 6 and 9 give [4, 3, 9, 1].
        """
        runs: list[int] = []
        previous = None
        for shape in shapes:
            number = self._number(shape)
            if previous == number - 1:
                runs[-1] += 1
            else:
                runs += [number, 1]
            previous = number
        return runs

    def _number(self, shape: Shape) -> int:
        """Return a shape's place in `shapes`. A new one is added as its type's name and fields."""
        key = (type(shape).__name__, *hashable(shape))
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = len(self.shapes)
            self.shapes.append(_rounded(key))
        return number


def hashable(shape: Shape) -> Shape:
    """Return a shape that can be the key of a dict, which a list or an array of points cannot."""
    if isinstance(shape, _WITH_POINTS):
        fields: Any = (tuple(map(tuple, shape.points)), *shape[1:])
        return type(shape)(*fields)
    return shape


def _rounded(value: Any) -> Any:
    """Return a value with its tuples as lists, and its floats rounded to 3 decimals."""
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return value if isinstance(value, str | int) else round(float(value), 3)


def plain_values(values: Iterable[float]) -> list[float | None]:
    """Return action values as JSON can hold them. None marks an action that is never chosen."""
    plain: list[float | None] = []
    for value in values:
        if math.isnan(value):
            plain.append(None)
        else:
            plain.append(min(max(float(value), -_LARGEST_VALUE), _LARGEST_VALUE))
    return plain
