"""Two observers that look along straight lines from the head: `rays` and `probe`."""

import math

from games.core import maths
from games.core.contract import Array, Observer, Record
from games.jit.kernel import trusted_kernel
from games.snake.rules import ACTIONS, AHEAD, BODY, EMPTY, FRUIT, WALL, segment
from games.snake.senses import BEARINGS, COMPASS, fruit_offset

# Where the groups of features begin in a row of `rays`. Three for each bearing come first.
_HEADING_AT = 24
_TAIL_AT = 28

_PROBED = (5, 6, 7, 0, 1, 2, 3)  # every bearing but backwards, from left to right
# Where they begin in a row of `probe`. One for each probed bearing comes first.
_ANGLE_AT = 7
_MOVE_AT = 8
_DISTANCE_AT = 11


@trusted_kernel
def observe_rays(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the 32 features of `Rays` into `rows[0]`."""
    for bearing in range(8):
        stride = COMPASS[(2 * state.heading + bearing) & 7]
        cell = state.head + stride
        distance = 1
        fruit = body = False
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
        rows[0, _HEADING_AT + quarter] = state.heading == quarter
        rows[0, _TAIL_AT + quarter] = tail_step == AHEAD[(state.heading + quarter) & 3]


class Rays(Observer):
    """Looks for the wall, the fruit and the body in 8 directions, counted from the heading.

    A ray passes through the fruit and the body, and ends at the wall.
    """

    name = "rays"
    sees_only_position = True
    observe = observe_rays

    @property
    def features(self) -> tuple[str, ...]:
        sights = ("1 / distance to the wall", "fruit seen", "body seen")
        names = [f"{bearing}: {sight}" for bearing in BEARINGS for sight in sights]
        names += [f"head faces {side}" for side in ("north", "east", "south", "west")]
        names += [f"tail moves {bearing}" for bearing in BEARINGS[::2]]
        return tuple(names)


@trusted_kernel
def observe_probe(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the 12 features of `Probe` for each move into `rows`, shape (3, at least 12)."""
    for index, bearing in enumerate(_PROBED):
        stride = COMPASS[(2 * state.heading + bearing) & 7]
        free = 0
        while state.grid[state.head + (free + 1) * stride] >= EMPTY:
            free += 1
        for action in range(3):
            rows[action, index] = free
    right, ahead = fruit_offset(state)
    angle = maths.atan2(right, ahead) / math.pi
    for action in range(3):
        rows[action, _ANGLE_AT] = angle
        for move in range(3):
            rows[action, _MOVE_AT + move] = move == action
        rows[action, _DISTANCE_AT] = abs(right) + abs(ahead)


class Probe(Observer):
    """Free cells in 7 directions, the fruit's angle and distance, and the move to be valued.

    The angle runs from −1 to 1, in half turns, and is positive to the right.
    """

    name = "probe"
    sees_only_position = True
    per_move = True
    observe = observe_probe

    @property
    def features(self) -> tuple[str, ...]:
        names = [f"free_cells_{BEARINGS[bearing]}" for bearing in _PROBED]
        names.append("fruit_angle_over_pi")
        names += [f"move_{action}" for action in ACTIONS]
        names.append("fruit_manhattan_distance")
        return tuple(names)
