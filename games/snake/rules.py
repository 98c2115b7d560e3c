"""The rules of Snake.

- The board is a square with deadly walls. The snake starts in the middle, 3 long, facing right.
- It turns left, goes straight or turns right. All three are always legal.
- Its body is deadly too, but for the cell that the tail leaves in the same step.
- One fruit lies on a free cell, each as likely. Eating it grows the snake by one.
- Filling the board wins. Going `hunger` steps without a fruit ends the game.

A cell is an index into one flat grid. The board lies in its top left corner inside a wall two
cells thick, so one state type, and one compilation, serves every size. A GPU gets a shorter state.
"""

import math
from typing import Any

import numpy as np

from games.core.contract import Array, Record
from games.core.rng import random_below
from games.jit.kernel import trusted_kernel

MAX_SIZE = 64
BORDER = 2  # The thickness of the wall.
STRIDE = MAX_SIZE + 2 * BORDER  # The length of a row of the grid.
RING = MAX_SIZE * MAX_SIZE  # The length of `trail`. It is a power of 2, so a mask wraps an index.
_LEAST_RING = 512  # Each length is compiled for by itself, so small boards share one.
START_LENGTH = 3

ACTIONS = ("left", "straight", "right")
LEFT, STRAIGHT, RIGHT = range(3)
NORTH, EAST, SOUTH, WEST = range(4)
AHEAD = np.array([-STRIDE, 1, STRIDE, -1])
"""For each heading, the distance in the grid to the next cell."""

# What a cell of the grid holds. The deadly ones are those below EMPTY.
WALL, BODY, EMPTY, FRUIT = -2, -1, 0, 2
PLAYING, WON, HIT_WALL, HIT_BODY, STARVED = range(5)

STATS = (
    "score",
    "steps",
    "fruits",
    "length",
    "left_turns",
    "right_turns",
    "won",
    "died_wall",
    "died_body",
    "died_hunger",
)
TABLE_FIELDS = [("side", np.int64), ("hunger", np.int64)]


def state_fields(side: int) -> list[Any]:
    """Return the fields of a state that has room for a board of this size."""
    ring = max(1 << (side * side - 1).bit_length(), _LEAST_RING)
    return [
        ("rng", np.uint64),
        ("travelled", np.int64),  # cells that the head has entered
        ("hungry", np.int64),  # steps since the last fruit
        ("moves", np.int64, len(ACTIONS)),  # how often each action was played
        ("head", np.uint16),
        ("fruit", np.uint16),
        ("length", np.uint16),
        ("heading", np.uint8),
        ("ending", np.uint8),
        ("grid", np.int8, (math.isqrt(ring) + 2 * BORDER) * STRIDE),
        ("trail", np.uint16, ring),  # a ring of the head's cells: see `segment`
    ]


@trusted_kernel
def cell_at(column: int, row: int) -> int:
    """Return the cell at a column and a row of the board, both counted from 0."""
    return (row + BORDER) * STRIDE + column + BORDER


@trusted_kernel
def segment(state: Record, index: int) -> int:
    """Return the cell of the snake that is `index` places behind the head."""
    return int(np.int64(state.trail[(state.travelled - index) & (len(state.trail) - 1)]))


@trusted_kernel
def turned(heading: int, action: int) -> int:
    """Return the heading after an action."""
    return (heading + action - STRAIGHT) & 3


@trusted_kernel
def compass(state: Record, tables: Record, action: int) -> int:
    """Return where an action leads: 0 up, 1 right, 2 down or 3 left."""
    return turned(state.heading, action)


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Start the episode `seed`, whatever `state` held before."""
    side = tables.side
    state.grid[: (side + 2 * BORDER) * STRIDE] = WALL
    for row in range(side):
        state.grid[cell_at(0, row) : cell_at(side, row)] = EMPTY
    state.rng = seed
    state.travelled = state.hungry = 0
    state.moves[:] = 0
    state.head = cell_at(side // 2, side // 2)
    state.length = START_LENGTH
    state.heading = EAST
    state.ending = PLAYING
    for index in range(START_LENGTH):
        state.trail[-index] = state.head - index
        state.grid[state.head - index] = BODY
    place_fruit(state, tables)


@trusted_kernel
def place_fruit(state: Record, tables: Record) -> None:
    """Put the fruit on a random free cell, by trying cells until one is free."""
    while True:
        row, column = divmod(random_below(state, tables.side * tables.side), tables.side)
        if state.grid[cell_at(column, row)] == EMPTY:
            state.fruit = cell_at(column, row)
            state.grid[state.fruit] = FRUIT
            return


@trusted_kernel
def step(state: Record, tables: Record, action: int) -> bool:
    """Play an action, and return whether the game goes on."""
    heading = turned(state.heading, action)
    target = np.uint16(state.head + AHEAD[heading])
    tail = segment(state, state.length - 1)
    found = state.grid[target]
    state.moves[action] += 1
    if found < EMPTY and target != tail:
        state.ending = HIT_WALL if found == WALL else HIT_BODY
        return False

    state.travelled += 1
    state.heading = heading
    state.head = state.trail[state.travelled & (len(state.trail) - 1)] = target
    if found == FRUIT:
        state.grid[target] = BODY
        state.length += 1
        state.hungry = 0
        if state.length == tables.side * tables.side:
            state.ending = WON
            return False
        place_fruit(state, tables)
        return True

    state.grid[tail] = EMPTY
    state.grid[target] = BODY
    state.hungry += 1
    if state.hungry >= tables.hunger:
        state.ending = STARVED
        return False
    return True


@trusted_kernel
def legal(state: Record, tables: Record) -> int:
    """Return the legal actions as bits. All three are always legal."""
    return 0b111


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the episode's stats into `out`, in the order of STATS."""
    out[0] = out[2] = state.length - START_LENGTH
    out[1] = state.moves[LEFT] + state.moves[STRAIGHT] + state.moves[RIGHT]
    out[3] = state.length
    out[4] = state.moves[LEFT]
    out[5] = state.moves[RIGHT]
    out[6] = state.ending == WON
    out[7] = state.ending == HIT_WALL
    out[8] = state.ending == HIT_BODY
    out[9] = state.ending == STARVED
