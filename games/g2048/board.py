"""A board in two integers, and the bit tricks that work on all its cells at once.

A cell is 5 bits that hold its rank: log2 of the tile, or 0 if it is empty. A board is (upper,
lower), with two rows in each and the first cell in the lowest bits. A line is a row or a column as
an index into tables: its ranks are the digits of a number in base 18.
"""

import functools
from typing import TypeAlias

import numpy as np

from games.core.contract import Array
from games.jit.kernel import trusted_kernel

Board: TypeAlias = tuple[int, int]

RANKS = 18  # Up to the tile 131072, the largest that fits.
LINES = RANKS**4
PLACE_VALUES = (1, RANKS, RANKS**2, RANKS**3)
CELL_BITS = 5
_PAIR_BITS = 2 * CELL_BITS
_ROW_BITS = 4 * CELL_BITS
_LAST_CELL_SHIFT = 7 * CELL_BITS

# Masks for half a board, which is two rows.
_CELL = (1 << CELL_BITS) - 1  # the first cell
_PAIR = (1 << _PAIR_BITS) - 1  # the first two cells
_ROW = (1 << _ROW_BITS) - 1  # the first row
_EVEN_CELLS = sum(_CELL << (_PAIR_BITS * pair) for pair in range(4))
_EACH_CELL = sum(1 << (CELL_BITS * cell) for cell in range(8))  # the lowest bit of every cell
_ODD_COLUMNS = (_CELL << CELL_BITS) | (_CELL << (3 * CELL_BITS))  # in the first row only
_LEFT_COLUMNS = _PAIR | (_PAIR << _ROW_BITS)  # the first two cells of both rows


def to_tiles(board: Board) -> Array:
    """Return the tile values, (4, 4). An empty cell is 0."""
    ranks = [(int(half) >> CELL_BITS * cell) & _CELL for half in board for cell in range(8)]
    return np.array([1 << rank if rank else 0 for rank in ranks]).reshape(4, 4)


@functools.cache
def all_lines() -> tuple[Array, Array]:
    """Return every line, shape (LINES,), and the ranks in each, shape (LINES, 4).

    They are sorted by their highest rank, so the first r⁴ lines have only ranks below r.
    """
    ranks = np.indices((RANKS,) * 4, np.int8).reshape(4, -1).T
    ranks = ranks[np.argsort(ranks.max(axis=1), kind="stable")]
    return to_lines(ranks), ranks


def to_lines(ranks: Array) -> Array:
    """Return the lines, shape (n,), that hold the given ranks, shape (n, 4)."""
    lines: Array = ranks @ np.array(PLACE_VALUES)
    return lines


@trusted_kernel
def rows(board: Board) -> tuple[int, int, int, int]:
    """Return the line of each row."""
    upper, lower = _to_base_18(board[0]), _to_base_18(board[1])
    return upper & _ROW, (upper >> _ROW_BITS) & _ROW, lower & _ROW, (lower >> _ROW_BITS) & _ROW


@trusted_kernel
def _to_base_18(half: int) -> int:
    """Return half a board with the bits of each row replaced by its line.

    The bits themselves would index a table ten times as large, and crowd the cache.
    """
    # Lower the weight of each pair's second cell from 32 to 18.
    pairs = half - ((1 << CELL_BITS) - RANKS) * ((half >> CELL_BITS) & _EVEN_CELLS)
    # Lower the weight of each row's second pair from 32² to 18².
    return pairs - ((1 << _PAIR_BITS) - RANKS**2) * ((pairs >> _PAIR_BITS) & _LEFT_COLUMNS)


@trusted_kernel
def ranks_in(line: int) -> tuple[int, int, int, int]:
    """Return the ranks of the four cells of a line."""
    last, first = divmod(line & _ROW, RANKS**2)
    return first % RANKS, first // RANKS, last % RANKS, last // RANKS


@trusted_kernel
def rank_at(board: Board, cell: int) -> int:
    """Return the rank in a cell. Cells are 0 to 15, row by row."""
    half = board[0] if cell < 8 else board[1]
    return (half >> (CELL_BITS * (cell & 7))) & _CELL


@trusted_kernel
def differ(board: Board, other: Board) -> bool:
    """Return whether two boards differ. It is branch-free on purpose."""
    return ((board[0] ^ other[0]) | (board[1] ^ other[1])) != 0


@trusted_kernel
def transpose(board: Board) -> Board:
    """Return the board with rows and columns swapped.

    Each block of 2×2 is transposed, and then the upper right block swaps with the lower left.
    """
    upper, lower = _transpose_blocks(board[0]), _transpose_blocks(board[1])
    difference = ((upper >> _PAIR_BITS) ^ lower) & _LEFT_COLUMNS
    return upper ^ (difference << _PAIR_BITS), lower ^ difference


@trusted_kernel
def _transpose_blocks(half: int) -> int:
    """Return half a board with the upper right and lower left cells of each 2×2 block swapped."""
    apart = 3 * CELL_BITS
    difference = ((half >> apart) ^ half) & _ODD_COLUMNS
    return half ^ difference ^ (difference << apart)


@trusted_kernel
def replace_rows(board: Board, table: Array) -> Board:
    """Return the board with each row replaced by the 20 bits that `table` has for its line."""
    first, second, third, fourth = rows(board)
    upper = table[first] | (table[second] << _ROW_BITS)
    lower = table[third] | (table[fourth] << _ROW_BITS)
    return upper, lower


@trusted_kernel
def empty_cells(half: int) -> int:
    """Return half a board with rank 1 in each cell that is empty in `half`, and 0 in the others."""
    return ~(half | half >> 1 | half >> 2 | half >> 3 | half >> 4) & _EACH_CELL


@trusted_kernel
def count_empty(board: Board) -> int:
    """Return the number of empty cells."""
    # Multiplying by _EACH_CELL leaves in each cell the sum of the cells up to it.
    counts = (empty_cells(board[0]) + empty_cells(board[1])) * _EACH_CELL
    return (counts >> _LAST_CELL_SHIFT) & _CELL


@trusted_kernel
def place(board: Board, number: int, rank: int) -> Board:
    """Return the board with a tile of `rank` in one of its empty cells.

    `number` says which, counting the empty cells from 0. It is branch-free on purpose.
    """
    upper, lower = empty_cells(board[0]), empty_cells(board[1])
    # Give each cell the number of empty cells up to it, as `count_empty` does.
    upper_counts = upper * _EACH_CELL
    empty_in_upper = (upper_counts >> _LAST_CELL_SHIFT) & _CELL
    lower_counts = (lower + empty_in_upper) * _EACH_CELL
    # Keep the one empty cell that has the wanted count: there, the XOR gives 0.
    wanted = (number + 1) * _EACH_CELL
    upper &= empty_cells(upper_counts ^ wanted)
    lower &= empty_cells(lower_counts ^ wanted)
    return board[0] | (upper * rank), board[1] | (lower * rank)
