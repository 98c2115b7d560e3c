"""Snake's hand-made players. Each values a move that dies at once below all others."""

import numpy as np

from games.contract import Agent, Array, Net, Record, new_record
from games.kernel import kernel
from games.snake.rules import AHEAD, BORDER, RING, STRIDE
from games.snake.senses import is_open, manhattan, target

_CUT_OFF = -2.0 * RING
_FATAL = -3.0 * RING


@kernel
def decide_greedy(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    for action in range(3):
        cell = target(state, action)
        values[action] = -manhattan(cell, state.fruit) if is_open(state, cell) else _FATAL


class Greedy(Agent):
    """Takes the safe move that ends nearest the fruit, by Manhattan distance."""

    name = "greedy"
    decide = decide_greedy


@kernel
def decide_astar(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    for action in range(3):
        cell = target(state, action)
        values[action] = _search(state, memory, cell) if is_open(state, cell) else _FATAL


@kernel
def _search(state: Record, memory: Record, start: int) -> float:
    """Return minus the length of the shortest path to the fruit, or a value for the room there is.

    On a grid, a step leaves A*'s estimate of the whole path as it is, or raises it by 2. So two
    stacks are its queue: the cells with the lowest estimate, and those with the next.
    """
    memory.search += 1
    estimate, room = manhattan(start, state.fruit), 0
    now, later = memory.stacks[0], memory.stacks[1]
    now[0], count, later_count = start, 1, 0
    while count or later_count:
        if count == 0:
            now, later, count, later_count = later, now, later_count, 0
            estimate += 2
        count -= 1
        cell = now[count]
        if cell == state.fruit:
            return -estimate
        if memory.closed_in[cell] == memory.search:
            continue
        memory.closed_in[cell] = memory.search
        room += 1
        for step in AHEAD:
            if is_open(state, cell + step) and memory.closed_in[cell + step] != memory.search:
                if manhattan(cell + step, state.fruit) < manhattan(cell, state.fruit):
                    now[count] = cell + step
                    count += 1
                else:
                    later[later_count] = cell + step
                    later_count += 1
    return _CUT_OFF + room


class AStar(Agent):
    """Follows a shortest path to the fruit around its body. With none, it takes the most room."""

    name = "astar"
    decide = decide_astar

    def new_memory(self) -> Record:
        cells = STRIDE * STRIDE
        return new_record(
            [
                ("search", np.int64),
                ("closed_in", np.int64, cells),
                ("stacks", np.int16, (2, 4 * RING)),
            ]
        )


@kernel
def decide_hamilton(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    for action in range(3):
        cell = target(state, action)
        onward = (memory.place[cell] - memory.place[state.head] - 1) % memory.places
        values[action] = 0.5 * (cell == state.fruit) - onward if is_open(state, cell) else _FATAL


class Hamilton(Agent):
    """Goes round one closed tour of the board. It always wins, if hunger allows a whole lap.

    A board with an odd side has no such tour. There two cells share a place in it, and the snake
    takes the one with the fruit.
    """

    name = "hamilton"
    decide = decide_hamilton

    @property
    def caveat(self) -> str:
        lap = self.game.size**2
        return (
            f"It starves unless game.hunger allows a lap: {lap}." if self.game.hunger < lap else ""
        )

    def new_memory(self) -> Record:
        side, memory = (
            self.game.size,
            new_record([("places", np.int64), ("place", np.int64, STRIDE**2)]),
        )
        tour, place = _tour(side), memory.place.reshape(STRIDE, STRIDE)[BORDER:, BORDER:]
        if side // 2 % 2:  # The middle row runs west, and the snake starts facing east.
            tour.reverse()
        for index, (column, row) in enumerate(tour):
            place[row, column] = index
        if side % 2:
            place[side - 1, side - 1] = place[side - 2, side - 2]
        memory.places = len(tour)
        return memory


def _tour(side: int) -> list[tuple[int, int]]:
    """Return cells that sweep the rows to and fro, and come back up the first column."""
    swept = side - 2 * (side % 2)
    tour = [(column, row) for row in range(swept) for column in range(1, side)[:: (-1) ** row]]
    if side % 2:  # The last two rows are woven up and down, and miss the corner.
        tour.append((side - 1, side - 2))
        for column in range(side - 2, 0, -1):
            tour += [(column, side - 2), (column, side - 1)][:: 1 if column % 2 else -1]
    return tour + [(0, row) for row in reversed(range(side))]
