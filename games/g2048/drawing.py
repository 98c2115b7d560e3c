"""Draws 2048. One unit is one cell."""

import numpy as np

from games.contract import Record
from games.drawing import Box, Frame, Shape, Sprite, Text
from games.g2048.board import to_tiles
from games.g2048.rules import WINNING_TILE

_BOARD, _HOLE, _DARK_INK, _LIGHT_INK = "#16202A", "#1F2C39", "#10161D", "#F4F8FB"
_MARGIN, _GAP = 0.06, 0.05
_SLIDE_TIME = 0.55
_SIDE = 4 + 2 * _MARGIN
_COLOURS = (
    *("#35495C", "#436482", "#2F78B5", "#5462D6", "#8552D0", "#B8449F", "#D23F62"),  # 2 to 128
    *("#F58359", "#F9A93F", "#F6CE46", "#FFF1A6", "#B4E66B", "#5FDB94", "#52DED2"),  # to 16384
    *("#8FD3FF", "#D5C2FF", "#FFFFFF"),
)
_TEXT_SIZES = (0.46, 0.44, 0.37, 0.3, 0.25, 0.21)  # By the number of digits.


def draw(state: Record, tables: Record) -> Frame:
    board = to_tiles((state.upper, state.lower))
    tiles = board.ravel().tolist()
    shapes = [tile_shapes(cell, 0) for cell in range(16)]
    shapes += [tile_shapes(cell, tile) for cell, tile in enumerate(tiles) if tile]
    caption = f"score {state.score:,}    move {state.steps:,}"
    if max(tiles) >= WINNING_TILE:
        caption += f"    reached {max(tiles)}"
    if board.all() and np.diff([board, board.T]).all():
        caption += "    game over"
    return Frame(_SIDE, _SIDE, _BOARD, [shape for group in shapes for shape in group], caption)


def motion(before: Record, action: int, after: Record, tables: Record) -> list[Sprite]:
    """The tiles slide. Then merged ones swell and settle, and the new one grows."""
    old, new = (to_tiles((state.upper, state.lower)).ravel().tolist() for state in (before, after))
    sprites = [Sprite([shape for cell in range(16) for shape in tile_shapes(cell, 0)])]
    first_scale = dict.fromkeys(range(16), 0.1)
    for cells in np.rot90(np.arange(16).reshape(4, 4), (action + 1) % 4).tolist():  # Wall first.
        targets, mergeable, target = iter(cells), 0, 0
        for cell in filter(old.__getitem__, cells):
            merges = old[cell] == mergeable
            target, mergeable = (target, 0) if merges else (next(targets), old[cell])
            first_scale[target] = 1.22 if merges else 1
            offset = (cell % 4 - target % 4, cell // 4 - target // 4)
            sprites.append(Sprite(tile_shapes(target, old[cell]), 0, _SLIDE_TIME, offset))
    for cell in filter(new.__getitem__, range(16)):
        centre = (_MARGIN + cell % 4 + 0.5, _MARGIN + cell // 4 + 0.5)
        shapes = tile_shapes(cell, new[cell])
        sprites.append(Sprite(shapes, _SLIDE_TIME, 1, scale=first_scale[cell], centre=centre))
    return sprites


def tile_shapes(cell: int, tile: int) -> list[Shape]:
    """Draw a tile, or for 0 the hole that tiles lie in."""
    top, left = (_MARGIN + place for place in divmod(cell, 4))
    colour = _COLOURS[tile.bit_length() - 2] if tile else _HOLE
    box = Box(left + _GAP, top + _GAP, 1 - 2 * _GAP, 1 - 2 * _GAP, colour, 0.1)
    if not tile:
        return [box]
    size, ink = _TEXT_SIZES[len(str(tile)) - 1], _LIGHT_INK if tile <= 128 else _DARK_INK
    return [box, Text(left + 0.5, top + 0.5, size, str(tile), ink)]
