"""Freeway: get a chicken across eight lanes of traffic, as often as the time allows."""

import numpy as np

from games.core.contract import Record
from games.core.rng import random_below
from games.jit.kernel import trusted_kernel
from games.minatar.rules import (
    DOWN,
    LAST,
    NONE,
    SIDE,
    UP,
    Look,
    Rules,
    clear,
    entrance,
    is_inside,
    moved_down,
    random_direction,
    whole_numbers,
)

CHICKEN, CAR = range(2)
"""The channel CAR + p has the trails of the cars whose period is p."""
COLUMN = 4
STEPS = 2501
_COOLDOWN = 3
_TRAILS = ("#FFFFFF", "#C9D6E2", "#9FB2C4", "#7B92A8", "#5D758C")


@trusted_kernel
def start(state: Record) -> None:
    """Begin at the bottom, with every car in the first column."""
    state.y, state.cooldown = LAST, _COOLDOWN
    for y in range(SIDE):
        state.columns[y] = state.directions[y] = state.periods[y] = state.timers[y] = 0
    _draw_speeds(state)
    _paint(state)


@trusted_kernel
def play(state: Record, move: int) -> None:
    """Move the chicken, and then the cars. A car sends it back to the bottom."""
    if state.cooldown == 0 and move in (UP, DOWN):
        state.y = moved_down(state.y, move, 0, LAST)
        state.cooldown = _COOLDOWN
    if state.y == 0:
        state.score += 1
        state.y = LAST
        _draw_speeds(state)

    is_hit = state.columns[state.y] == COLUMN  # The bottom row has no car, and its column is 0.
    for y in range(1, LAST):
        moves = state.timers[y] == 0
        state.timers[y] = state.periods[y] if moves else state.timers[y] - 1
        state.columns[y] = _beside(state.columns[y], state.directions[y] * moves)
    if is_hit or state.columns[state.y] == COLUMN:
        state.y = LAST
    state.cooldown = max(state.cooldown - 1, 0)
    state.is_over = state.steps + 1 == STEPS
    _paint(state)


@trusted_kernel
def _beside(x: int, direction: int) -> int:
    """Return the next column, round the edge."""
    return x + direction if is_inside(x + direction) else entrance(direction)


@trusted_kernel
def _draw_speeds(state: Record) -> None:
    for y in range(1, LAST):
        state.periods[y] = state.timers[y] = 1 + random_below(state, len(_TRAILS))
        state.directions[y] = random_direction(state)


@trusted_kernel
def _paint(state: Record) -> None:
    clear(state.board)
    state.board[CHICKEN, state.y, COLUMN] = 1
    for y in range(1, LAST):
        x = state.columns[y]
        state.board[CAR, y, x] = 1
        state.board[CAR + state.periods[y], y, _beside(x, -state.directions[y])] = 1


RULES = Rules(
    channels={
        "chicken": Look("#F2C14E", 0.7, 0.7, 0.35),
        "car": Look("#FF6B57", 0.94, 0.62, 0.18),
        **{
            f"trail of period {period}": Look(colour, 1.05 - 0.16 * period, 0.14, 0.07)
            for period, colour in enumerate(_TRAILS, start=1)
        },
    },
    moves=(NONE, UP, DOWN),
    fields=[
        *whole_numbers("y", "cooldown"),
        # The car in each row. It waits for `period` steps between its moves.
        *((name, np.int8, (SIDE,)) for name in ("columns", "directions", "periods", "timers")),
    ],
    start=start,
    play=play,
)
