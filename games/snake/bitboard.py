"""Sets of cells as bits, so that a flood fill moves a whole front in a few shifts.

Cell (column, row) is bit row × side + column of an array of `words` uint64s. A zero word follows.
"""

import numpy as np

from games.contract import Array, Record
from games.kernel import kernel
from games.snake.rules import BORDER, MAX_SIZE, STRIDE

BOARD = (np.uint64, MAX_SIZE * MAX_SIZE // 64 + 1)
SHAPE_FIELDS = [("side", np.uint64), ("has_west", *BOARD), ("has_east", *BOARD), ("whole", *BOARD)]
ZERO, ONE = np.uint64(0), np.uint64(1)
_TOP = np.uint64(63)


def describe_shape(shape: Record, side: int) -> None:
    """Fill the SHAPE_FIELDS of a record."""
    shape.side = side
    columns = np.arange(side * side) % side
    members = {"has_west": columns > 0, "has_east": columns < side - 1, "whole": columns >= 0}
    for name, cells in members.items():
        board = shape[name]
        padded = np.pad(cells, (0, 64 * len(board) - len(cells)))
        board[:] = np.packbits(padded, bitorder="little").view("<u8")


@kernel
def bit_of(cell: int, side: int) -> int:
    """Return the bit of a cell of the game's grid."""
    index = np.uint32(cell)
    return int((index // STRIDE - BORDER) * side + index % STRIDE - BORDER)


@kernel
def holds(board: Array, bit: int) -> bool:
    return bool(board[np.uint64(bit >> 6)] >> np.uint64(bit & 63) & ONE)


@kernel
def flip(board: Array, bit: int) -> None:
    board[np.uint64(bit >> 6)] ^= ONE << np.uint64(bit & 63)


@kernel
def ones(word: np.uint64) -> int:
    """Count the bits. LLVM turns this loop into one instruction."""
    count = 0
    while word != 0:
        word &= word - ONE
        count += 1
    return count


@kernel
def beside(
    shape: Record, index: int, before: np.uint64, word: np.uint64, after: np.uint64
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Return the cells of word `index` that have a member to their west, east, north and south."""
    most, rest = shape.side - ONE, _TOP + ONE - shape.side  # A shift by 64 must be made in two.
    return (
        (word << ONE | before >> _TOP) & shape.has_west[index],
        (word >> ONE | after << _TOP) & shape.has_east[index],
        word << most << ONE | before >> rest,
        word >> most >> ONE | after << rest,
    )


@kernel
def spread(shape: Record, words: int, board: Array, within: Array) -> bool:
    """Add to `board` its neighbours that are in `within`. Return whether it grew."""
    before = grown = ZERO
    for index in range(words):
        word = board[index]
        after = board[index + 1] if index + 1 < words else ZERO
        west, east, north, south = beside(shape, index, before, word, after)
        new = (west | east | north | south) & within[index] & ~word
        board[index] = word | new
        grown |= new
        before = word
    return bool(grown)
