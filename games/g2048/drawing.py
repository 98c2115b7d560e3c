"""Draws 2048. One unit is one cell."""

from games.contract import Record
from games.drawing import Box, Frame, Shape, Text
from games.g2048.board import to_tiles

_BOARD, _HOLE, _DARK_INK, _LIGHT_INK = "#16202A", "#1F2C39", "#10161D", "#F4F8FB"
_MARGIN, _GAP = 0.06, 0.05
_SIDE = 4 + 2 * _MARGIN
_COLOURS = (
    *("#35495C", "#436482", "#2F78B5", "#5462D6", "#8552D0", "#B8449F", "#D23F62"),  # 2 to 128
    *("#F58359", "#F9A93F", "#F6CE46", "#FFF1A6", "#B4E66B", "#5FDB94", "#52DED2"),  # to 16384
    *("#8FD3FF", "#D5C2FF", "#FFFFFF"),
)
_TEXT_SIZES = (0.46, 0.44, 0.37, 0.3, 0.25, 0.21)  # By the number of digits.


def draw(state: Record, tables: Record) -> Frame:
    tiles = to_tiles((state.upper, state.lower)).ravel().tolist()
    shapes = [tile_shapes(cell, 0) for cell in range(16)]
    shapes += [tile_shapes(cell, tile) for cell, tile in enumerate(tiles) if tile]
    caption = f"score {state.score:,}    move {state.steps:,}"
    return Frame(_SIDE, _SIDE, _BOARD, [shape for group in shapes for shape in group], caption)


def tile_shapes(cell: int, tile: int) -> list[Shape]:
    """Draw a tile, or for 0 the hole that tiles lie in."""
    top, left = (_MARGIN + place for place in divmod(cell, 4))
    colour = _COLOURS[tile.bit_length() - 2] if tile else _HOLE
    box = Box(left + _GAP, top + _GAP, 1 - 2 * _GAP, 1 - 2 * _GAP, colour, 0.1)
    if not tile:
        return [box]
    size, ink = _TEXT_SIZES[len(str(tile)) - 1], _LIGHT_INK if tile <= 128 else _DARK_INK
    return [box, Text(left + 0.5, top + 0.5, size, str(tile), ink)]
