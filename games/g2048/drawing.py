"""Draws 2048. One unit is one cell."""

import numpy as np

from games.core.contract import Record
from games.core.drawing import Box, Frame, Shape, Sprite, Text
from games.g2048.board import to_tiles
from games.g2048.rules import WINNING_TILE

_BOARD = "#16202A"
_HOLE = "#1F2C39"
_DARK_INK = "#10161D"
_LIGHT_INK = "#F4F8FB"
_MARGIN = 0.06  # Around the board.
_GAP = 0.05  # Around each tile.
_SIDE = 4 + 2 * _MARGIN
_SLIDE_TIME = 0.55  # The share of a move's time in which the tiles slide.
_SPAWN_SCALE = 0.1  # A new tile grows from this size.
_MERGE_SCALE = 1.22  # A merged tile shrinks from this size.
_COLOURS = {
    2: "#35495C",
    4: "#436482",
    8: "#2F78B5",
    16: "#5462D6",
    32: "#8552D0",
    64: "#B8449F",
    128: "#D23F62",
    256: "#F58359",
    512: "#F9A93F",
    1024: "#F6CE46",
    2048: "#FFF1A6",
    4096: "#B4E66B",
    8192: "#5FDB94",
    16384: "#52DED2",
    32768: "#8FD3FF",
    65536: "#D5C2FF",
    131072: "#FFFFFF",
}
_LARGEST_DARK_TILE = 128
_TEXT_SIZES = (0.46, 0.44, 0.37, 0.3, 0.25, 0.21)  # By the number of digits.
_LINES = [np.rot90(np.arange(16).reshape(4, 4), action + 1).tolist() for action in range(4)]
"""For each action, the cells of each line, beginning at the wall that the tiles slide to."""


def draw(state: Record, tables: Record) -> Frame:
    """Return the picture of a position."""
    board = to_tiles((state.upper, state.lower))
    tiles = board.ravel().tolist()
    shapes = _holes()
    for cell, tile in enumerate(tiles):
        if tile:
            shapes += tile_shapes(cell, tile)
    caption = f"score {state.score:,}    move {state.steps:,}"
    if max(tiles) >= WINNING_TILE:
        caption += f"    reached {max(tiles)}"
    is_full = board.all()
    all_neighbours_differ = (board[1:] != board[:-1]).all() and (board.T[1:] != board.T[:-1]).all()
    if is_full and all_neighbours_differ:
        caption += "    game over"
    return Frame(_SIDE, _SIDE, _BOARD, shapes, caption)


def motion(before: Record, action: int, after: Record, tables: Record) -> list[Sprite]:
    """Return the sprites that picture a move.

    First the tiles slide. Then the merged ones swell and settle, and the new one grows.
    """
    old_tiles = to_tiles((before.upper, before.lower)).ravel().tolist()
    new_tiles = to_tiles((after.upper, after.lower)).ravel().tolist()
    sprites = [Sprite(_holes())]
    first_scale = dict.fromkeys(range(16), _SPAWN_SCALE)  # Only a spawn lies where no tile slid.

    for cells in _LINES[action]:
        free_cells = iter(cells)
        target = 0
        mergeable = 0  # The tile on `target`, or 0 if that has merged already.
        for cell in cells:
            tile = old_tiles[cell]
            if not tile:
                continue
            if tile == mergeable:
                mergeable = 0
                first_scale[target] = _MERGE_SCALE
            else:
                target = next(free_cells)
                mergeable = tile
                first_scale[target] = 1
            offset = (cell % 4 - target % 4, cell // 4 - target // 4)
            sprites.append(Sprite(tile_shapes(target, tile), end=_SLIDE_TIME, offset=offset))

    for cell, tile in enumerate(new_tiles):
        if tile:
            centre = (_MARGIN + cell % 4 + 0.5, _MARGIN + cell // 4 + 0.5)
            shapes = tile_shapes(cell, tile)
            sprites.append(
                Sprite(shapes, start=_SLIDE_TIME, scale=first_scale[cell], centre=centre)
            )
    return sprites


def _holes() -> list[Shape]:
    """Return the shapes of the empty board."""
    return [shape for cell in range(16) for shape in tile_shapes(cell, 0)]


def tile_shapes(cell: int, tile: int) -> list[Shape]:
    """Return the shapes of a tile in a cell. For the tile 0, that is the hole that tiles lie in."""
    row, column = divmod(cell, 4)
    left, top = _MARGIN + column, _MARGIN + row
    side = 1 - 2 * _GAP
    colour = _COLOURS[tile] if tile else _HOLE
    box = Box(left + _GAP, top + _GAP, side, side, colour, radius=0.1)
    if not tile:
        return [box]
    size = _TEXT_SIZES[len(str(tile)) - 1]
    ink = _LIGHT_INK if tile <= _LARGEST_DARK_TILE else _DARK_INK
    return [box, Text(left + 0.5, top + 0.5, size, str(tile), ink)]
