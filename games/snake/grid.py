"""The `grid` observer: nothing but the board, as a picture."""

import numpy as np

from games.core.contract import Array, Observer, Record, new_record
from games.core.pictures import cell_names
from games.core.settings import setting
from games.jit.kernel import trusted_kernel
from games.snake.rules import BORDER, EAST, NORTH, STRIDE, WEST, segment

_HEAD_OR_WALL, _BODY, _FRUIT = range(3)
_HALF = 0.5


@trusted_kernel
def observe_grid(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the three channels of `Grid` into `rows[0]`."""
    side = 2 * tables.side + 1 if memory.centred else tables.side
    area = side * side
    row = rows[0]
    for feature in range(3 * area):
        row[feature] = 0
    for index in range(state.length):
        is_tail = index == state.length - 1
        place = _place(state, segment(state, index), side, memory.centred)
        row[_BODY * area + place] = _HALF if is_tail else 1
    row[_FRUIT * area + _place(state, state.fruit, side, memory.centred)] = memory.fruit
    if not memory.centred:
        row[_HEAD_OR_WALL * area + _place(state, state.head, side, False)] = 1
        row[_HEAD_OR_WALL * area + _place(state, segment(state, 1), side, False)] = _HALF
        return

    first_corner = (BORDER - 1) * (STRIDE + 1)
    last_corner = first_corner + (tables.side + 1) * (STRIDE + 1)
    top, left = divmod(_place(state, first_corner, side, True), side)
    bottom, right = divmod(_place(state, last_corner, side, True), side)
    walls = row[_HEAD_OR_WALL * area :]
    for along in range(tables.side + 2):
        x, y = min(left, right) + along, min(top, bottom) + along
        walls[top * side + x] = walls[bottom * side + x] = 1
        walls[y * side + left] = walls[y * side + right] = 1


@trusted_kernel
def _place(state: Record, cell: int, side: int, is_centred: bool) -> int:
    """Return where a cell of the board is within one channel."""
    down, across = divmod(np.int64(cell), STRIDE)
    if not is_centred:
        return int((down - BORDER) * side + across - BORDER)
    down, across = down - state.head // STRIDE, across - state.head % STRIDE
    if state.heading in (EAST, WEST):
        across, down = down, -across
    if state.heading not in (NORTH, EAST):
        across, down = -across, -down
    return int((down + side // 2) * side + across + side // 2)


class Grid(Observer):
    """The board in three channels: the head, the body and the fruit.

    With `centred`, the picture has the head in the middle, and is turned so that it faces up.
    It is then 2 × size + 1 cells a side, and its first channel is the wall around the board.
    `fruit` is the value of the fruit's cell. A large one keeps it from being drowned out.
    """

    centred: bool = False
    fruit: float = setting(1.0, above=0, high=1e6)

    name = "grid"
    sees_only_position = True
    observe = observe_grid

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its channels, its height and its width."""
        side = 2 * self.game.size + 1 if self.centred else self.game.size
        return 3, side, side

    @property
    def features(self) -> tuple[str, ...]:
        return cell_names(("wall" if self.centred else "head", "body", "fruit"), *self.shape[1:])

    @property
    def legend(self) -> str:
        neck = "" if self.centred else " So is the neck, in the head's channel."
        fruit = "" if self.fruit == 1 else f" The fruit is {self.fruit:g}."
        return f"A cell is 1 where the thing is.{fruit} The tail is 0.5.{neck}"

    def new_memory(self) -> Record:
        memory = new_record([("centred", np.bool_), ("fruit", np.float32)])
        memory.fruit = self.fruit
        memory.centred = self.centred
        return memory
