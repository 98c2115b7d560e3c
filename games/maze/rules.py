"""A wheeled robot in a maze whose dead end lies nearest the goal.

The task is that of Lehman and Stanley (2011), and the maze is our own. It is SIZE units a side,
with the origin at the top left. Heading 0 is up, and headings count clockwise.
"""

import math

import numpy as np

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel

ACTIONS = ("ahead", "right", "left")
STATS = ("score", "steps", "x", "y", "distance", "solved")
SIZE = 100.0
START, GOAL = (14.0, 88.0), (14.0, 10.0)
RADIUS, GOAL_RADIUS = 2.0, 4.0
SOLVED_SCORE = 100.0
WALLS = (
    *(
        (0.0, 0.0, SIZE, 0.0),
        (SIZE, 0.0, SIZE, SIZE),
        (SIZE, SIZE, 0.0, SIZE),
        (0.0, SIZE, 0.0, 0.0),
    ),
    (0.0, 22.0, 72.0, 28.0),
    (34.0, 25.0, 34.0, 74.0),
    (34.0, 74.0, 70.0, 80.0),
    (SIZE, 58.0, 56.0, 52.0),
    (50.0, 0.0, 44.0, 14.0),
)
"""Each is x and y of one end, and then of the other."""
HEADINGS = 24
DIRECTIONS = tuple(
    (round(math.sin(angle), 9), round(-math.cos(angle), 9))
    for angle in (2 * math.pi * heading / HEADINGS for heading in range(HEADINGS))
)
"""A unit step in each heading. They are rounded, so that every machine has the same ones."""

STATE_FIELDS = [
    ("x", np.float64),
    ("y", np.float64),
    ("heading", np.int64),
    ("steps", np.int64),
    ("solved", np.int64),
]

_TURNS = (0, 1, -1)
_KEYS = (0, 1, 3)  # The arrow key of each action: up, right and left.
_SPEEDS = (1.5, 0.75, 0.75)  # In a turn, one wheel stands still.
_FIRST_HEADING = 0


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Start an episode. All episodes are the same."""
    state.x, state.y = START
    state.heading, state.steps, state.solved = _FIRST_HEADING, 0, 0


@trusted_kernel
def step(state: Record, tables: Record, action: int) -> bool:
    """Turn, and roll on unless a wall is in the way. Return False at the goal."""
    state.heading = (state.heading + _TURNS[action] + HEADINGS) % HEADINGS
    across, down = DIRECTIONS[state.heading]
    x, y = state.x + _SPEEDS[action] * across, state.y + _SPEEDS[action] * down
    if not _touches_wall(x, y):
        state.x, state.y = x, y
    state.steps += 1
    state.solved = 1 if distance_to_goal(state) <= GOAL_RADIUS else 0
    return bool(state.solved == 0)


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the stats. The score is 100 at the goal, and otherwise 100 less the distance to it."""
    distance = distance_to_goal(state)
    out[0] = SOLVED_SCORE if state.solved else SOLVED_SCORE - distance
    out[1] = state.steps
    out[2], out[3] = state.x, state.y
    out[4] = distance
    out[5] = state.solved


@trusted_kernel
def compass(state: Record, tables: Record, action: int) -> int:
    """Return an action's arrow key. They steer as the robot sees it."""
    return _KEYS[action]


@trusted_kernel
def distance_to_goal(state: Record) -> float:
    """Return the distance in a straight line, through any wall."""
    across, down = GOAL[0] - state.x, GOAL[1] - state.y
    return math.sqrt(across * across + down * down)


@trusted_kernel
def _touches_wall(x: float, y: float) -> bool:
    for left, top, right, bottom in WALLS:
        across, down = right - left, bottom - top
        along = ((x - left) * across + (y - top) * down) / (across * across + down * down)
        nearest = min(max(along, 0.0), 1.0)
        gap_x, gap_y = left + nearest * across - x, top + nearest * down - y
        if gap_x * gap_x + gap_y * gap_y < RADIUS * RADIUS:
            return True
    return False
