"""Draws Snake. One unit is one cell."""

from games.contract import Record
from games.drawing import Box, Disc, Frame, Line, Point, Shape
from games.snake import rules

_BOARD, _SQUARE, _FRUIT, _EYE = "#16202A", "#1B2733", "#FF6B57", "#0B1117"
_BODY, _HEAD, _DEAD = "#3FBF8F", "#A8F0CF", "#F2C14E"
_ENDINGS = {
    rules.WON: "won",
    rules.HIT_WALL: "hit the wall",
    rules.HIT_BODY: "hit itself",
    rules.STARVED: "starved",
}


def draw(state: Record, tables: Record) -> Frame:
    side, ending = int(tables.side), int(state.ending)
    cells = [(column, row) for row in range(side) for column in range(row % 2, side, 2)]
    shapes: list[Shape] = [Box(column, row, 1, 1, _SQUARE) for column, row in cells]
    if ending != rules.WON:
        shapes.append(Disc(*_centre(state.fruit), 0.34, _FRUIT))

    trail = state.trail
    body = [
        _centre(trail[(state.travelled - behind) % rules.RING]) for behind in range(state.length)
    ]
    (x, y), (behind_x, behind_y) = body[:2]
    east, south = x - behind_x, y - behind_y
    shapes += [
        Line(_corners(body), 0.66, _BODY),
        Disc(x, y, 0.44, _HEAD if ending in (rules.PLAYING, rules.WON) else _DEAD),
        *(
            Disc(x + 0.14 * east + gap * south, y + 0.14 * south + gap * east, 0.09, _EYE)
            for gap in (-0.19, 0.19)
        ),
    ]
    caption = f"fruits {state.length - rules.START_LENGTH}    step {state.moves.sum()}"
    return Frame(side, side, _BOARD, shapes, f"{caption}    {_ENDINGS.get(ending, '')}".strip())


def _corners(path: list[Point]) -> list[Point]:
    """Leave out the points on straight stretches."""
    triples = zip(path, path[1:], path[2:], strict=False)
    return [path[0], *(b for a, b, c in triples if a[0] != c[0] and a[1] != c[1]), path[-1]]


def _centre(cell: int) -> tuple[float, float]:
    row, column = divmod(int(cell), rules.STRIDE)
    return column - rules.BORDER + 0.5, row - rules.BORDER + 0.5
