"""A board in two integers, and the bit tricks that work on all its cells at once.

A cell is 5 bits that hold its rank: log2 of the tile, or 0 if it is empty. A board is (upper,
lower), with two rows in each and the first cell in the lowest bits. A line is a row or a column as
an index into tables: its ranks are the digits of a number in base 18.
"""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from games.contract import Array
from games.kernel import kernel

Board: TypeAlias = tuple[int, int]

RANKS = 18  # Up to the tile 131072, the largest that fits.
LINES = RANKS**4
PLACE_VALUES = (1, RANKS, RANKS**2, RANKS**3)
_ROW = (1 << 20) - 1
_EVEN_CELLS = sum(31 << 10 * pair for pair in range(4))
_EACH_CELL = sum(1 << 5 * cell for cell in range(8))
_ODD_COLUMNS = 31 << 5 | 31 << 15
_LEFT_COLUMNS = 1023 | 1023 << 20


def from_tiles(tiles: ArrayLike) -> Board:
    """Return the board with these 16 tile values, row by row."""
    ranks = np.log2(np.maximum(np.ravel(tiles), 1)).astype(np.int64).reshape(2, 8)
    upper, lower = (ranks << 5 * np.arange(8)).sum(axis=1).tolist()
    return upper, lower


def to_tiles(board: Board) -> Array:
    """Return the tile values, (4, 4). An empty cell is 0."""
    ranks = (np.array(board, np.int64)[:, None] >> 5 * np.arange(8) & 31).reshape(4, 4)
    return np.where(ranks > 0, 1 << ranks, 0)


@functools.cache
def all_lines() -> tuple[Array, Array]:
    """Return every line and its ranks (lines, 4). The first r⁴ have only ranks below r."""
    ranks = np.indices((RANKS,) * 4, np.int8).reshape(4, -1).T
    ranks = ranks[np.argsort(ranks.max(axis=1), kind="stable")]
    return to_lines(ranks), ranks


def to_lines(ranks: Array) -> Array:
    """Return the line for each row of ranks (any, 4)."""
    lines: Array = ranks @ np.array(PLACE_VALUES)
    return lines


@kernel
def rows(board: Board) -> tuple[int, int, int, int]:
    """Return the line of each row."""
    upper, lower = _to_base_18(board[0]), _to_base_18(board[1])
    return upper & _ROW, upper >> 20 & _ROW, lower & _ROW, lower >> 20 & _ROW


@kernel
def _to_base_18(half: int) -> int:
    """The bits themselves would index a table ten times as large, and crowd the cache."""
    pairs = half - (32 - RANKS) * (half >> 5 & _EVEN_CELLS)
    return pairs - (1024 - RANKS**2) * (pairs >> 10 & _LEFT_COLUMNS)


@kernel
def ranks_in(line: int) -> tuple[int, int, int, int]:
    last, first = divmod(line & _ROW, RANKS**2)
    return first % RANKS, first // RANKS, last % RANKS, last // RANKS


@kernel
def rank_at(board: Board, cell: int) -> int:
    return (board[0] if cell < 8 else board[1]) >> 5 * (cell & 7) & 31


@kernel
def differ(board: Board, other: Board) -> bool:
    return (board[0] ^ other[0] | board[1] ^ other[1]) != 0


@kernel
def transpose(board: Board) -> Board:
    """Swap rows and columns: first within each block of 2×2, and then the blocks."""
    upper, lower = _transpose_blocks(board[0]), _transpose_blocks(board[1])
    swapped = (upper >> 10 ^ lower) & _LEFT_COLUMNS
    return upper ^ swapped << 10, lower ^ swapped


@kernel
def _transpose_blocks(half: int) -> int:
    swapped = (half >> 15 ^ half) & _ODD_COLUMNS
    return half ^ swapped ^ swapped << 15


@kernel
def replace_rows(board: Board, table: Array) -> Board:
    """Return the board with each row replaced by the 20 bits that `table` has for its line."""
    first, second, third, fourth = rows(board)
    return table[first] | table[second] << 20, table[third] | table[fourth] << 20


@kernel
def empty_cells(half: int) -> int:
    """Return half a board with rank 1 in each cell that is empty in `half`, and 0 in the others."""
    return ~(half | half >> 1 | half >> 2 | half >> 3 | half >> 4) & _EACH_CELL


@kernel
def count_empty(board: Board) -> int:
    # The product holds in each cell the sum of the cells up to it.
    return (empty_cells(board[0]) + empty_cells(board[1])) * _EACH_CELL >> 35 & 31


@kernel
def place(board: Board, number: int, rank: int) -> Board:
    """Put a tile into the empty cell with this number, counting those from 0."""
    upper, lower = empty_cells(board[0]), empty_cells(board[1])
    upper_counts = upper * _EACH_CELL
    lower_counts = (lower + (upper_counts >> 35 & 31)) * _EACH_CELL
    wanted = (number + 1) * _EACH_CELL
    upper &= empty_cells(upper_counts ^ wanted)
    lower &= empty_cells(lower_counts ^ wanted)
    return board[0] | upper * rank, board[1] | lower * rank
