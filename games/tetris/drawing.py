"""Draws the board, and above it each legal placement of the piece. One unit is one cell."""

from games.core.contract import Record
from games.core.drawing import Box, Frame, Shape
from games.tetris.pieces import BLOCK, PIECES, ROTATIONS

_FRAME, _BOARD, _STRIPE, _BUTTON = "#0B1117", "#16202A", "#1B2733", "#223140"
_PILE, _NEWEST = "#5E7891", "#D5E2EE"
_COLOURS = ("#4FD1E8", "#F2C14E", "#3FBF8F", "#FF6B57", "#B98AF0", "#5C93F5", "#F59B42")
_NAMES = tuple(PIECES)
_TOP = ROTATIONS + 0.25  # Where the board begins, below a row of buttons for each rotation.
_GAP, _SMALL_CELL = 0.04, 0.2


def draw(state: Record, tables: Record) -> Frame:
    """Return the picture of a position. The last piece is lighter than the rest of the pile."""
    width, height, piece = int(tables.width), int(tables.height), int(state.piece)
    shapes: list[Shape] = [Box(0, _TOP, width, height, _BOARD)]
    for column in range(width):
        if column % 2:
            shapes.append(Box(column, _TOP, 1, height, _STRIPE))
        for row in range(height):
            if int(state.columns[column]) >> row & 1:
                colour = _NEWEST if int(state.newest[column]) >> row & 1 else _PILE
                shapes.append(_square(column, _TOP + height - 1 - row, colour))
    actions = range(min(int(tables.blocks[piece]) * BLOCK, ROTATIONS * width))
    fitting = [action for action in actions if state.fits[action // BLOCK, action % BLOCK]]
    for action in fitting:
        shapes += _button(state, tables, action)
    caption = f"lines {state.lines}    pieces {state.steps}"
    if not fitting:
        caption += f"    no room for {_NAMES[piece]}"
    return Frame(width, _TOP + height, _FRAME, shapes, caption)


def click_area(state: Record, tables: Record, action: int) -> tuple[float, float, float, float]:
    """Return a placement's button, which lies above the piece's leftmost column."""
    return action % int(tables.width), action // int(tables.width), 1, 1


def _button(state: Record, tables: Record, action: int) -> list[Shape]:
    width, piece = int(tables.width), int(state.piece)
    left, top = action % width, action // width
    block, lane = action // BLOCK, action % BLOCK
    columns = [int(tables.cells[piece, block, column, lane]) for column in range(left, width)]
    rows = int(tables.heights[piece, block, lane])
    shapes: list[Shape] = [_square(left, top, _BUTTON)]
    for column, cells in enumerate(columns):
        for row in range(rows):
            if cells >> row & 1:
                x, y = (
                    left + 0.1 + column * _SMALL_CELL,
                    top + 0.5 + (rows / 2 - row - 1) * _SMALL_CELL,
                )
                shapes.append(Box(x, y, _SMALL_CELL, _SMALL_CELL, _COLOURS[piece]))
    return shapes


def _square(left: float, top: float, colour: str) -> Box:
    return Box(left + _GAP, top + _GAP, 1 - 2 * _GAP, 1 - 2 * _GAP, colour, radius=0.08)
