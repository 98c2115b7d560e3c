"""Sets of cells as bits, so that a flood fill moves a whole front in a few shifts.

Such a set is called a board. It is an array of uint64 words, in which cell (column, row) is bit
number row × side + column. Only the first `words` words are in use, and a zero word follows them.
"""

import numpy as np

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.snake.rules import BORDER, MAX_SIZE, STRIDE

BOARD = np.dtype((np.uint64, MAX_SIZE * MAX_SIZE // 64 + 1))
"""The type of a record's field that holds a board."""
SHAPE_FIELDS = [
    ("side", np.uint64),
    ("has_west", BOARD),  # the cells that are not in the first column
    ("has_east", BOARD),  # the cells that are not in the last column
    ("whole", BOARD),  # every cell
]
ZERO, ONE = np.uint64(0), np.uint64(1)
_TOP = np.uint64(63)  # The number of a word's highest bit.


def describe_shape(shape: Record, side: int) -> None:
    """Fill the SHAPE_FIELDS of the new record `shape`, for a board of `side` × `side` cells."""
    shape.side = side
    for cell in range(side * side):
        column = cell % side
        word, bit = cell // 64, np.uint64(1 << cell % 64)
        shape.whole[word] |= bit
        if column > 0:
            shape.has_west[word] |= bit
        if column < side - 1:
            shape.has_east[word] |= bit


@trusted_kernel
def bit_of(cell: int, side: int) -> int:
    """Return the number of the bit that stands for a cell of the game's grid."""
    index = np.uint32(cell)
    return int((index // STRIDE - BORDER) * side + index % STRIDE - BORDER)


@trusted_kernel
def holds(board: Array, bit: int) -> bool:
    """Return whether a bit of `board` is set."""
    return bool(board[np.uint64(bit >> 6)] >> np.uint64(bit & 63) & ONE)


@trusted_kernel
def flip(board: Array, bit: int) -> None:
    """Set a bit of `board` if it is clear, and clear it if it is set."""
    board[np.uint64(bit >> 6)] ^= ONE << np.uint64(bit & 63)


@trusted_kernel
def beside(
    shape: Record, index: int, before: np.uint64, word: np.uint64, after: np.uint64
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Return the cells that have a member of a board to their west, east, north and south.

    Each of the four results covers the cells of word number `index`. `word` is that word of the
    board, and `before` and `after` are the words on either side of it.
    """
    # A shift by 64 is undefined, so the shift by a whole row is made in two parts.
    row_less_one = shape.side - ONE
    rest_of_word = _TOP + ONE - shape.side
    west = ((word << ONE) | (before >> _TOP)) & shape.has_west[index]
    east = ((word >> ONE) | (after << _TOP)) & shape.has_east[index]
    north = (word << row_less_one << ONE) | (before >> rest_of_word)
    south = (word >> row_less_one >> ONE) | (after << rest_of_word)
    return west, east, north, south


@trusted_kernel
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
