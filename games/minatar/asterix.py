"""Asterix: collect the gold that crosses the board, and dodge the enemies that come with it."""

import numpy as np

from games.core.contract import Record
from games.core.rng import random_below
from games.jit.kernel import trusted_kernel
from games.minatar.rules import (
    DOWN,
    LEFT,
    NONE,
    RIGHT,
    SIDE,
    UP,
    Look,
    Rules,
    clear,
    entrance,
    is_inside,
    mark_with_trail,
    moved_across,
    moved_down,
    random_direction,
    whole_numbers,
)

PLAYER, ENEMY, TRAIL, GOLD = range(4)
_TOP, _BOTTOM = 1, 8
_RAMP_STEPS = 100


@trusted_kernel
def start(state: Record) -> None:
    """Begin in the middle of an empty board."""
    state.x = state.y = 5
    state.spawn_period = state.spawn_timer = 10
    state.move_period = state.move_timer = 5
    state.ramp_timer, state.ramps = _RAMP_STEPS, 0
    for y in range(SIDE):
        state.columns[y] = state.directions[y] = state.kinds[y] = 0
    _paint(state)


@trusted_kernel
def play(state: Record, move: int) -> None:
    """Spawn, move the player, move the things, and make the game harder."""
    if state.spawn_timer == 0:
        state.spawn_timer = state.spawn_period
        _spawn(state)
    state.x = moved_across(state.x, move)
    state.y = moved_down(state.y, move, _TOP, _BOTTOM)
    _touch(state)
    if state.move_timer == 0:
        state.move_timer = state.move_period
        for y in range(_TOP, _BOTTOM + 1):
            state.columns[y] += state.directions[y]
            if not is_inside(state.columns[y]):
                state.directions[y] = 0
        _touch(state)
    state.spawn_timer -= 1
    state.move_timer -= 1
    _ramp(state)
    _paint(state)


@trusted_kernel
def _spawn(state: Record) -> None:
    """Put a thing into a random free row, if there is one."""
    free = 0
    for y in range(_TOP, _BOTTOM + 1):
        free += state.directions[y] == 0
    if free == 0:
        return
    y = _TOP - 1
    for _ in range(1 + random_below(state, free)):
        y += 1
        while state.directions[y] != 0:
            y += 1
    state.directions[y] = random_direction(state)
    state.columns[y] = entrance(state.directions[y])
    state.kinds[y] = GOLD if random_below(state, 3) == 0 else ENEMY


@trusted_kernel
def _touch(state: Record) -> None:
    if state.directions[state.y] != 0 and state.columns[state.y] == state.x:
        if state.kinds[state.y] == GOLD:
            state.score += 1
            state.directions[state.y] = 0
        else:
            state.is_over = True


@trusted_kernel
def _ramp(state: Record) -> None:
    if state.spawn_period == 1 and state.move_period == 1:
        return
    if state.ramp_timer >= 0:
        state.ramp_timer -= 1
        return
    state.move_period = max(state.move_period - state.ramps % 2, 1)
    state.spawn_period = max(state.spawn_period - 1, 1)
    state.ramps += 1
    state.ramp_timer = _RAMP_STEPS


@trusted_kernel
def _paint(state: Record) -> None:
    clear(state.board)
    state.board[PLAYER, state.y, state.x] = 1
    for y in range(_TOP, _BOTTOM + 1):
        if state.directions[y] != 0:
            mark_with_trail(state, state.kinds[y], TRAIL, state.columns[y], y, state.directions[y])


RULES = Rules(
    channels={
        "player": Look("#3FBF8F", 0.8, 0.8, 0.2),
        "enemy": Look("#FF6B57", 0.8, 0.8, 0.08),
        "trail": Look("#8FA6BC", 0.5, 0.12, 0.06),
        "gold": Look("#F2C14E", 0.66, 0.66, 0.33),
    },
    moves=(NONE, LEFT, UP, RIGHT, DOWN),
    fields=[
        *whole_numbers("x", "y", "spawn_period", "spawn_timer", "move_period", "move_timer"),
        *whole_numbers("ramp_timer", "ramps"),
        # The one thing in each row. A free row has the direction 0, and a kind is a channel.
        *((name, np.int8, (SIDE,)) for name in ("columns", "directions", "kinds")),
    ],
    start=start,
    play=play,
)
