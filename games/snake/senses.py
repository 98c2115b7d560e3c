"""What several observers and agents ask about a position."""

import numpy as np

from games.core.contract import Record
from games.jit.kernel import trusted_kernel
from games.snake.rules import AHEAD, EAST, EMPTY, NORTH, STRIDE, WEST, segment, turned

COMPASS = np.array([-STRIDE, 1 - STRIDE, 1, STRIDE + 1, STRIDE, STRIDE - 1, -1, -STRIDE - 1])
"""The distance in the grid to each neighbour, clockwise from the north."""
BEARINGS = (
    "ahead",
    "ahead_right",
    "right",
    "behind_right",
    "behind",
    "behind_left",
    "left",
    "ahead_left",
)
WINDOW_PLACES = [
    (ahead, right)
    for ahead in range(2, -3, -1)
    for right in range(-2, 3)
    if (ahead, right) not in ((0, 0), (-1, 0))
]
"""The cells that `window` sees, from the head: a 5×5 square without the head and the neck."""
WINDOW_SHADE = 0.5
"""Its input for a cell is the cell's content times this."""


@trusted_kernel
def target(state: Record, action: int) -> int:
    """Return the cell that an action leads to."""
    return int(state.head + AHEAD[turned(state.heading, action)])


@trusted_kernel
def is_open(state: Record, cell: int) -> bool:
    """Return whether the head could enter `cell` now, and live."""
    return bool(state.grid[cell] >= EMPTY or cell == segment(state, state.length - 1))


@trusted_kernel
def manhattan(cell: int, other: int) -> int:
    """Return the Manhattan distance between two cells."""
    first, second = np.int64(cell), np.int64(other)
    return int(abs(first % STRIDE - second % STRIDE) + abs(first // STRIDE - second // STRIDE))


@trusted_kernel
def fruit_offset(state: Record) -> tuple[int, int]:
    """Return how far the fruit is to the right of the head, and ahead of it."""
    east = state.fruit % STRIDE - state.head % STRIDE
    south = state.fruit // STRIDE - state.head // STRIDE
    if state.heading in (EAST, WEST):  # Turn the board, so that the snake faces north or south.
        east, south = south, -east
    if state.heading in (NORTH, EAST):
        return east, -south
    return -east, south
