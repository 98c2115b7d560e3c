"""A shortcut for a snake that runs in circles.

A player that decides by the position alone makes the same move whenever it meets a position again.
So once a position has come back with no fruit eaten, the snake will run that lap until it starves.
"""

from games.core.contract import Record
from games.jit.kernel import trusted_kernel
from games.snake.rules import AHEAD, LEFT, RIGHT, RING, STRAIGHT, segment, turned

_CHECK_EVERY = 16  # Steps without a fruit, and a power of 2. A check costs several steps.
_FIRST_CHECK = 3  # In lengths of the snake. No lap is shorter than one.


@trusted_kernel
def next_check(hungry: int, length: int) -> int:
    """Return the least count of steps without a fruit, from `hungry` on, at which to seek a lap."""
    return max(hungry, _FIRST_CHECK * length) | (_CHECK_EVERY - 1)


@trusted_kernel
def skip_laps(state: Record, tables: Record) -> int:
    """Count the whole laps that are left before the snake starves, and return their steps.

    The state is then as if they had been played, and the game still goes on.
    """
    if state.hungry != next_check(state.hungry, state.length):
        return 0
    lap = _lap_length(state)
    if lap == 0:
        return 0
    laps = (tables.hunger - 1 - state.hungry) // lap
    heading = state.heading & 3
    for back in range(1, lap + 1):
        # The move from this segment was made with `heading`. Find the turn that led to that.
        way_in = segment(state, back) - segment(state, back + 1)
        action = STRAIGHT
        if way_in != AHEAD[heading]:
            action = RIGHT if way_in == AHEAD[turned(heading, LEFT)] else LEFT
        state.moves[action] += laps
        heading = turned(heading, LEFT + RIGHT - action)
    state.hungry += laps * lap
    return int(laps * lap)


@trusted_kernel
def _lap_length(state: Record) -> int:
    """Return how many steps ago the snake last lay just as now, or 0 if not since its last fruit.

    The trail holds the cells that the head has left, so it also holds the earlier bodies.
    """
    for lap in range(state.length, min(state.hungry, RING - state.length) + 1):
        alike = 0
        while alike < state.length and segment(state, alike) == segment(state, alike + lap):
            alike += 1
        if alike == state.length:
            return lap
    return 0
