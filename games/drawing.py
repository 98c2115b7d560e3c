"""What a game draws: a few plain shapes, which any renderer can show.

Lengths are in the game's own units, with the origin at the top left. Colours are "#rrggbb".
"""

from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    colour: str
    radius: float = 0


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Line(NamedTuple):
    """A path with round ends and corners."""

    points: list[Point]
    width: float
    colour: str


class Polygon(NamedTuple):
    points: list[Point]
    colour: str


class Text(NamedTuple):
    """Centred on (x, y), with a font this large."""

    x: float
    y: float
    size: float
    text: str
    colour: str


Shape = Box | Disc | Line | Polygon | Text


class Frame(NamedTuple):
    """One position. Later shapes cover earlier ones."""

    width: float
    height: float
    background: str
    shapes: list[Shape]
    caption: str


class Sprite(NamedTuple):
    """Shapes in the picture of a move, which lasts from time 0 to 1.

    They show from `start` to `end`. They begin shifted by `offset`, and scaled by `scale` about
    `centre`, and ease into their place.
    """

    shapes: Sequence[Shape]
    start: float = 0
    end: float = 1
    offset: Point = (0, 0)
    scale: float = 1
    centre: Point = (0, 0)
