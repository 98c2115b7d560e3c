"""Draws the board. One unit is one cell."""

from games.core.contract import Record
from games.core.drawing import Box, Disc, Frame, Shape, Text
from games.othello.rules import CELLS, SIDE

SIDE_NAMES = ("black", "white")
_FRAME, _LINES, _FELT, _LABEL = "#16202A", "#17503A", "#2B8A62", "#8FA6BC"
_DISCS = ("#10151B", "#F3F5F7")
_LAST = "#FF6B57"
_MARGIN, _GAP = 0.5, 0.025


def draw(state: Record, tables: Record) -> Frame:
    """Return the picture of a position. Dots mark the legal moves, and a red one the last."""
    shapes: list[Shape] = [Box(_MARGIN, _MARGIN, SIDE, SIDE, _LINES)]
    for place in range(SIDE):
        middle = _MARGIN + place + 0.5
        shapes.append(Text(middle, _MARGIN / 2, 0.3, "abcdefgh"[place], _LABEL))
        shapes.append(Text(_MARGIN / 2, middle, 0.3, str(place + 1), _LABEL))
    counts = [0, 0]
    for cell in range(CELLS):
        left, top, _, _ = click_area(state, tables, cell)
        x, y = left + 0.5, top + 0.5
        shapes.append(Box(left + _GAP, top + _GAP, 1 - 2 * _GAP, 1 - 2 * _GAP, _FELT))
        for side in range(2):
            if int(state.discs[side]) >> cell & 1:
                shapes.append(Disc(x, y, 0.41, _DISCS[side]))
                counts[side] += 1
        if int(state.moves) >> cell & 1:
            shapes.append(Disc(x, y, 0.09, _DISCS[state.mover]))
        if cell == state.last:
            shapes.append(Disc(x, y, 0.07, _LAST))
    caption = f"black {counts[0]}    white {counts[1]}    {_status(state, counts)}"
    return Frame(SIDE + 2 * _MARGIN, SIDE + 2 * _MARGIN, _FRAME, shapes, caption)


def click_area(state: Record, tables: Record, action: int) -> tuple[float, float, float, float]:
    """Return an action's cell."""
    return _MARGIN + action % SIDE, _MARGIN + action // SIDE, 1, 1


def _status(state: Record, counts: list[int]) -> str:
    if int(state.moves):
        return f"{SIDE_NAMES[state.mover]} to move"
    if counts[0] == counts[1]:
        return "a draw"
    return f"{SIDE_NAMES[0 if counts[0] > counts[1] else 1]} has won"
