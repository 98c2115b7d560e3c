"""Draws Snake. One unit is one cell."""

from games.core.contract import Record
from games.core.drawing import Box, Disc, Frame, Line, Point, Shape
from games.snake import rules

_BOARD = "#16202A"
_SQUARE = "#1B2733"
_FRUIT = "#FF6B57"
_EYE = "#0B1117"
_BODY = "#3FBF8F"
_HEAD = "#A8F0CF"
_DEAD = "#F2C14E"
_EYE_AHEAD = 0.14  # How far an eye is ahead of the head's centre.
_EYE_ASIDE = 0.19  # How far it is to one side.
_ENDINGS = {
    rules.WON: "won",
    rules.HIT_WALL: "hit the wall",
    rules.HIT_BODY: "hit itself",
    rules.STARVED: "starved",
}


def draw(state: Record, tables: Record) -> Frame:
    """Return the picture of a position: a chequered board, the fruit and the snake."""
    side = int(tables.side)
    ending = int(state.ending)
    shapes: list[Shape] = []
    for row in range(side):
        for column in range(row % 2, side, 2):
            shapes.append(Box(column, row, 1, 1, _SQUARE))
    if ending != rules.WON:
        x, y = _centre(state.fruit)
        shapes.append(Disc(x, y, radius=0.34, colour=_FRUIT))
    shapes += _snake(state)

    caption = f"fruits {state.length - rules.START_LENGTH}    step {state.moves.sum()}"
    if ending in _ENDINGS:
        caption += f"    {_ENDINGS[ending]}"
    return Frame(side, side, _BOARD, shapes, caption)


def _snake(state: Record) -> list[Shape]:
    """Return the body, the head and the eyes."""
    trail = state.trail
    body = [
        _centre(trail[(state.travelled - behind) % rules.RING]) for behind in range(state.length)
    ]
    x, y = body[0]
    neck_x, neck_y = body[1]
    east, south = x - neck_x, y - neck_y
    is_alive = state.ending in (rules.PLAYING, rules.WON)
    shapes: list[Shape] = [
        Line(_corners(body), width=0.66, colour=_BODY),
        Disc(x, y, radius=0.44, colour=_HEAD if is_alive else _DEAD),
    ]
    for aside in (-_EYE_ASIDE, _EYE_ASIDE):
        eye_x = x + _EYE_AHEAD * east + aside * south
        eye_y = y + _EYE_AHEAD * south + aside * east
        shapes.append(Disc(eye_x, eye_y, radius=0.09, colour=_EYE))
    return shapes


def _corners(path: list[Point]) -> list[Point]:
    """Return the two ends of a path, and between them the points at which it turns."""
    corners = [path[0]]
    for before, point, after in zip(path, path[1:], path[2:], strict=False):
        if before[0] != after[0] and before[1] != after[1]:
            corners.append(point)
    corners.append(path[-1])
    return corners


def _centre(cell: int) -> tuple[float, float]:
    row, column = divmod(int(cell), rules.STRIDE)
    return column - rules.BORDER + 0.5, row - rules.BORDER + 0.5
