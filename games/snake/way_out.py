"""A search for a way out, for a snake whose head is cut off from its tail.

It is out once its head enters a cell that its present body has left by then. From there it can
follow its own trail. The search knows the fruit that is there, but not the next one.
"""

import numpy as np

from games.core.contract import Record
from games.jit.kernel import trusted_kernel
from games.snake.rules import AHEAD, EMPTY, STRIDE, WALL, segment

FOUND, UNKNOWN, NONE = range(3)
MOST_STEPS = 200
"""How many steps a search may try in all. A large pocket has far too many paths."""

_CELLS = STRIDE * STRIDE
FIELDS = [
    ("from_tail", np.int16, _CELLS),  # for a cell of the body, the segments behind it
    ("on_path", np.uint8, _CELLS),
    ("path", np.int64, MOST_STEPS + 1),  # the head's cell at each depth of the search
    ("tried", np.int64, MOST_STEPS + 1),  # how many directions were tried at each depth
]


@trusted_kernel
def search_way_out(state: Record, memory: Record, head: int) -> int:
    """Search depth-first from the move to the open cell `head`. Return FOUND, UNKNOWN or NONE."""
    for index in range(state.length):
        memory.from_tail[segment(state, index)] = state.length - 1 - index
    path, tried = memory.path, memory.tried
    path[0], tried[0] = head, 0
    memory.on_path[head] = True
    depth = steps = 0
    outcome = NONE
    while depth >= 0:
        if tried[depth] == len(AHEAD) or outcome != NONE:  # Step back, and leave `on_path` clean.
            memory.on_path[path[depth]] = False
            depth -= 1
            continue
        cell = path[depth] + AHEAD[tried[depth]]
        tried[depth] += 1
        if memory.on_path[cell] or state.grid[cell] == WALL:
            continue
        if state.grid[cell] < EMPTY:
            # A cell of the body. The tail has vacated one cell with the move, one with each step
            # on the path, and one with this step, but none with a step that ate the fruit.
            vacated = depth + 2 - memory.on_path[state.fruit]
            outcome = FOUND if memory.from_tail[cell] < vacated else NONE
        elif steps == MOST_STEPS:
            outcome = UNKNOWN
        else:
            steps += 1
            depth += 1
            path[depth], tried[depth] = cell, 0
            memory.on_path[cell] = True
    return outcome
