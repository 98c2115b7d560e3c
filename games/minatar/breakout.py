"""Breakout: keep a ball in play with a paddle, and knock out bricks."""

from games.core.contract import Record
from games.jit.kernel import trusted_kernel
from games.minatar.rules import (
    LAST,
    LEFT,
    NONE,
    RIGHT,
    SIDE,
    Look,
    Rules,
    entrance,
    is_inside,
    moved_across,
    random_direction,
    whole_numbers,
)

PADDLE, BALL, TRAIL, BRICK = range(4)
_BRICK_ROWS = 3


@trusted_kernel
def start(state: Record) -> None:
    """Serve the ball from either side."""
    state.dx, state.dy = random_direction(state), 1
    state.x = state.trail_x = entrance(state.dx)
    state.y = state.trail_y = 3
    state.paddle = 4
    state.met_brick = False
    _refill(state)
    mark(state, 1)


@trusted_kernel
def play(state: Record, move: int) -> None:
    """Move the paddle, and then the ball."""
    mark(state, 0)
    state.paddle = moved_across(state.paddle, move)
    state.trail_x, state.trail_y = state.x, state.y
    x, y = state.x + state.dx, state.y + state.dy
    if not is_inside(x):
        x, state.dx = state.x, -state.dx

    meets_brick = y >= 0 and state.board[BRICK, y, x] != 0
    bounces = y < 0
    if meets_brick and not state.met_brick:  # A second brick in a row lets the ball in.
        state.board[BRICK, y, x] = 0
        state.bricks -= 1
        state.score += 1
        bounces = True
    elif y == LAST:
        if state.bricks == 0:
            _refill(state)
        bounces = state.paddle in (state.x, x)
        state.is_over = not bounces
        if bounces and state.paddle != state.x:
            state.dx = -state.dx
    if bounces:
        y, state.dy = state.y, -state.dy
    state.x, state.y, state.met_brick = x, y, meets_brick
    mark(state, 1)


@trusted_kernel
def mark(state: Record, value: int) -> None:
    """Write 1 or 0 into the cells of all that moves."""
    state.board[PADDLE, LAST, state.paddle] = value
    state.board[BALL, state.y, state.x] = value
    state.board[TRAIL, state.trail_y, state.trail_x] = value


@trusted_kernel
def _refill(state: Record) -> None:
    for y in range(1, 1 + _BRICK_ROWS):
        for x in range(SIDE):
            state.board[BRICK, y, x] = 1
    state.bricks = _BRICK_ROWS * SIDE


RULES = Rules(
    channels={
        "paddle": Look("#3FBF8F", 1, 0.4, 0.15),
        "ball": Look("#E8EEF4", 0.6, 0.6, 0.3),
        "trail": Look("#8FA6BC", 0.25, 0.25, 0.125),
        "brick": Look("#E0705A", 0.92, 0.8, 0.08),
    },
    moves=(NONE, LEFT, RIGHT),
    fields=[
        *whole_numbers("paddle", "x", "y", "dx", "dy", "trail_x", "trail_y", "bricks", "met_brick")
    ],
    start=start,
    play=play,
)
