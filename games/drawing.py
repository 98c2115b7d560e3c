"""What a game draws: a few plain shapes, which any renderer can show.

Lengths are in the game's own units, with the origin at the top left. Colours are "#rrggbb".
"""

from typing import NamedTuple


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

    points: list[tuple[float, float]]
    width: float
    colour: str


class Polygon(NamedTuple):
    points: list[tuple[float, float]]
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
