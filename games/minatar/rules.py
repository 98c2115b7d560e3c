"""What the five games share: the board, the six moves, sticky actions and the stats.

Each game keeps its picture up to date in `state.board`, as (channels, y, x), with y going down.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from games.core.contract import Array, Record
from games.core.rng import random_below
from games.jit.kernel import link, trusted_kernel

SIDE = 10
LAST = SIDE - 1
MOVES = ("none", "left", "up", "right", "down", "fire")
NONE, LEFT, UP, RIGHT, DOWN, FIRE = range(len(MOVES))
STATS = ("score", "steps", "cut_off")
TABLE_FIELDS = [
    ("moves", np.int64, (len(MOVES),)),  # The move that each action stands for.
    ("is_sticky", np.int64),
    ("limit", np.int64),  # The protocol ends the game after so many steps. 0 is never.
    ("max_steps", np.int64),  # Likewise for the setting, which the rollout enforces.
]
_STICKS_ONE_IN = 10
_WAYS = (-1, 3, 0, 1, 2, -1)  # For each move, as the viewer counts directions.


class Look(NamedTuple):
    """How the cells of a channel are drawn: as boxes, in shares of a cell."""

    colour: str
    width: float
    height: float
    radius: float


class Rules(NamedTuple):
    """One of the five games."""

    channels: Mapping[str, Look | None]
    """In the board's order. One without a look only repeats another."""
    moves: tuple[int, ...]
    """Those that do anything in it."""
    fields: list[tuple[str, Any] | tuple[str, Any, tuple[int, ...]]]
    """Those of its state that the others do not have."""
    start: Callable[[Record], None]
    """`start(state)` sets those fields, and fills the empty board."""
    play: Callable[[Record, int], None]
    """`play(state, move)` plays a step to its end, even if it sets `state.is_over` on the way."""

    @property
    def state_fields(self) -> list[Any]:
        """All the fields of its state."""
        shared = [(name, np.int64) for name in ("score", "steps", "is_over", "last_move")]
        board = ("board", np.uint8, (len(self.channels), SIDE, SIDE))
        return [("rng", np.uint64), *shared, *self.fields, board]


def whole_numbers(*names: str) -> list[tuple[str, Any]]:
    """Return fields for a state."""
    return [(name, np.int64) for name in names]


def reset_with(start: Callable[[Record], None]) -> Callable[..., None]:
    """Build a game's `reset`."""

    @link
    def reset(state: Record, tables: Record, seed: int) -> None:
        state.rng = seed
        state.score = state.steps = state.is_over = 0
        state.last_move = NONE
        clear(state.board)
        start(state)

    return reset


def step_with(play: Callable[[Record, int], None]) -> Callable[..., bool]:
    """Build a game's `step`."""

    @link
    def step(state: Record, tables: Record, action: int) -> bool:
        sticks = tables.is_sticky and random_below(state, _STICKS_ONE_IN) == 0
        state.last_move = state.last_move if sticks else tables.moves[action]
        play(state, state.last_move)
        state.steps += 1
        return bool(not state.is_over and state.steps != tables.limit)

    return step


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the `STATS`."""
    limits = (tables.limit, tables.max_steps)
    out[0] = state.score
    out[1] = state.steps
    out[2] = not state.is_over and state.steps > 0 and state.steps in limits


@trusted_kernel
def compass(state: Record, tables: Record, action: int) -> int:
    """Return where an action leads. Those that lead nowhere follow the four directions."""
    way = _WAYS[tables.moves[action]]
    return int(way if way >= 0 else 4 + action)


@trusted_kernel
def clear(cells: Array) -> None:
    """Empty the board, or some of its channels."""
    flat = cells.flat
    for index in range(cells.size):
        flat[index] = 0


@trusted_kernel
def is_inside(x: int) -> bool:
    """Return whether the board has such a column."""
    return 0 <= x <= LAST


@trusted_kernel
def moved_across(x: int, move: int) -> int:
    """Return the player's column after a move."""
    return min(max(x + (move == RIGHT) - (move == LEFT), 0), LAST)


@trusted_kernel
def moved_down(y: int, move: int, top: int, bottom: int) -> int:
    """Return the player's row after a move, from `top` to `bottom`."""
    return min(max(y + (move == DOWN) - (move == UP), top), bottom)


@trusted_kernel
def random_direction(state: Record) -> int:
    """Return 1 for right or −1 for left."""
    return 2 * random_below(state, 2) - 1


@trusted_kernel
def entrance(direction: int) -> int:
    """Return the column in which a thing enters the board."""
    return 0 if direction > 0 else LAST


@trusted_kernel
def mark_with_trail(
    state: Record, channel: int, trail: int, x: int, y: int, direction: int
) -> None:
    """Put a thing on the board, and in the channel `trail` the cell behind it, if there is one."""
    state.board[channel, y, x] = 1
    if is_inside(x - direction):
        state.board[trail, y, x - direction] = 1
