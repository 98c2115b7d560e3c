"""What a game draws: a few plain shapes, which any renderer can show.

Lengths are in the game's own units, with the origin at the top left. Colours are "#rrggbb".
"""

from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    """A filled rectangle.

    Args:
        left: The x of its left edge.
        top: The y of its top edge.
        width: Its extent to the right.
        height: Its extent downwards.
        colour: Its colour, as "#rrggbb".
        radius: The radius of its corners. With 0 they are square.
    """

    left: float
    top: float
    width: float
    height: float
    colour: str
    radius: float = 0


class Disc(NamedTuple):
    """A filled circle.

    Args:
        x: The x of its centre.
        y: The y of its centre.
        radius: Its radius.
        colour: Its colour, as "#rrggbb".
    """

    x: float
    y: float
    radius: float
    colour: str


class Line(NamedTuple):
    """A path with round ends and corners.

    Args:
        points: The (x, y) that it passes through, in order.
        width: The thickness of the stroke.
        colour: Its colour, as "#rrggbb".
    """

    points: list[Point]
    width: float
    colour: str


class Polygon(NamedTuple):
    """A filled polygon.

    Args:
        points: The (x, y) of its corners, in order. The last is joined to the first.
        colour: Its colour, as "#rrggbb".
    """

    points: list[Point]
    colour: str


class Text(NamedTuple):
    """One line of text.

    Args:
        x: The x of its centre.
        y: The y of its centre.
        size: The size of the font, in the game's units.
        text: What it says.
        colour: Its colour, as "#rrggbb".
    """

    x: float
    y: float
    size: float
    text: str
    colour: str


Shape = Box | Disc | Line | Polygon | Text


class Frame(NamedTuple):
    """The picture of one position. The origin is at the top left, and y grows downwards.

    Args:
        width: Its width, in the game's own units.
        height: Its height, in the same units.
        background: The colour behind the shapes, as "#rrggbb".
        shapes: What is drawn, in order. Later shapes cover earlier ones.
        caption: A line of text to show with the picture, such as the score.
    """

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
