"""The classic observer: the cells around the head, and the way to the fruit.

Inputs 0 to 22 are these cells, turned so that the snake faces up. H is the head, and B the cell
behind it. A wall is −1, the body −0.5, an empty cell 0 and the fruit 1.

     0  1  2  3  4
     5  6  7  8  9
    10 11  H 12 13
    14 15  B 16 17
    18 19 20 21 22

Inputs 23 and 24 are for the fruit's offset to the right and ahead: 0.5 / offset, or 1 at offset 0.
"""

import numpy as np

from games.contract import Array, Observer, Record
from games.kernel import kernel
from games.snake.rules import AHEAD, MAX_SIZE
from games.snake.senses import fruit_offset

_PLACES = [
    (ahead, right)
    for ahead in range(2, -3, -1)
    for right in range(-2, 3)
    if (ahead, right) not in ((0, 0), (-1, 0))
]
_CELLS = len(_PLACES)
_AHEAD_BY, _RIGHT_BY = np.array(_PLACES).T.copy()
_SHADES = np.arange(256).astype(np.int8) * np.float32(0.5)  # By a cell's content, as a byte.
_NEARNESS = np.array([0.5 / n if n else 1 for n in range(-MAX_SIZE, MAX_SIZE)], np.float32)


@kernel
def observe_window(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    head, forth, across = state.head, AHEAD[state.heading], AHEAD[(state.heading + 1) & 3]
    for index in range(_CELLS):
        cell = np.uint64(head + _AHEAD_BY[index] * forth + _RIGHT_BY[index] * across)
        rows[0, index] = _SHADES[np.uint8(state.grid[cell])]
    right, ahead = fruit_offset(state)
    rows[0, _CELLS] = _NEARNESS[np.uint64(right + MAX_SIZE)]
    rows[0, _CELLS + 1] = _NEARNESS[np.uint64(ahead + MAX_SIZE)]


class Window(Observer):
    """The 5×5 cells around the head, and the fruit's offset."""

    name = "window"
    observe = observe_window

    @property
    def features(self) -> tuple[str, ...]:
        legend = "wall -1, body -0.5, empty 0, fruit 1"
        return (
            *(f"cell {ahead} ahead, {right} right ({legend})" for ahead, right in _PLACES),
            "0.5 / the fruit's offset to the right (1 at offset 0)",
            "0.5 / the fruit's offset ahead (1 at offset 0)",
        )
