"""Two observers that look along straight lines from the head: `rays` and `probe`."""

import math

from games.contract import Array, Observer, Record
from games.kernel import kernel
from games.snake.rules import ACTIONS, AHEAD, BODY, EMPTY, FRUIT, WALL, segment
from games.snake.senses import BEARINGS, COMPASS, fruit_offset

_PROBED = (5, 6, 7, 0, 1, 2, 3)  # every bearing but backwards, from left to right


@kernel
def observe_rays(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    for bearing in range(8):
        stride = COMPASS[(2 * state.heading + bearing) & 7]
        cell, distance, fruit, body = state.head + stride, 1, False, False
        while state.grid[cell] != WALL:
            fruit |= state.grid[cell] == FRUIT
            body |= state.grid[cell] == BODY
            cell += stride
            distance += 1
        rows[0, 3 * bearing] = 1 / distance
        rows[0, 3 * bearing + 1] = fruit
        rows[0, 3 * bearing + 2] = body
    tail_step = segment(state, state.length - 2) - segment(state, state.length - 1)
    for quarter in range(4):
        rows[0, 24 + quarter] = state.heading == quarter
        rows[0, 28 + quarter] = tail_step == AHEAD[(state.heading + quarter) & 3]


class Rays(Observer):
    """In 8 directions from the heading: the wall, the fruit and the body. Nothing blocks a ray."""

    name = "rays"
    observe = observe_rays

    @property
    def features(self) -> tuple[str, ...]:
        sights = ("1 / distance to the wall", "fruit seen", "body seen")
        return (
            *(f"{bearing}: {sight}" for bearing in BEARINGS for sight in sights),
            *(f"head faces {side}" for side in ("north", "east", "south", "west")),
            *(f"tail moves {bearing}" for bearing in BEARINGS[::2]),
        )


@kernel
def observe_probe(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    for index, bearing in enumerate(_PROBED):
        stride, free = COMPASS[(2 * state.heading + bearing) & 7], 0
        while state.grid[state.head + (free + 1) * stride] >= EMPTY:
            free += 1
        for action in range(3):
            rows[action, index] = free
    right, ahead = fruit_offset(state)
    angle = math.atan2(right, ahead) / math.pi
    for action in range(3):
        rows[action, 7] = angle
        for move in range(3):
            rows[action, 8 + move] = move == action
        rows[action, 11] = abs(right) + abs(ahead)


class Probe(Observer):
    """Free cells in 7 directions, the fruit's angle and distance, and the move to be valued.

    The angle runs from −1 to 1, in half turns, and is positive to the right.
    """

    name = "probe"
    per_move = True
    observe = observe_probe

    @property
    def features(self) -> tuple[str, ...]:
        return (
            *(f"free_cells_{BEARINGS[bearing]}" for bearing in _PROBED),
            "fruit_angle_over_pi",
            *(f"move_{action}" for action in ACTIONS),
            "fruit_manhattan_distance",
        )
