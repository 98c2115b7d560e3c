"""How Snake is recorded for a net to learn from."""

import numpy as np

from games.core import maths
from games.core.contract import Lesson, Record, new_record
from games.core.errors import InputError
from games.core.rng import random_below
from games.core.settings import setting
from games.jit.kernel import trusted_kernel
from games.snake.rays import Probe
from games.snake.rules import AHEAD, BODY, EMPTY, RING, START_LENGTH, STRIDE, segment
from games.snake.senses import is_open, target


@trusted_kernel
def lengthen(state: Record, tables: Record, memory: Record) -> None:
    """Pick a random length, and grow the tail to it along a random walk.

    The snake stays shorter if its tail gets boxed in.
    """
    length = memory.shortest + random_below(state, memory.longest - memory.shortest + 1)
    while state.length < length:
        tail = segment(state, state.length - 1)
        free = 0
        chosen = 0
        for step in AHEAD:
            if state.grid[tail + step] == EMPTY:
                free += 1
                if random_below(state, free) == 0:  # This gives each free cell the same chance.
                    chosen = tail + step
        if free == 0:
            return
        state.grid[chosen] = BODY
        state.trail[(state.travelled - state.length) & (RING - 1)] = chosen
        state.length += 1


@trusted_kernel
def label_move(state: Record, tables: Record, action: int) -> float:
    """Return the label of a move, from −1 to 1. `SnakeLesson` gives the formula."""
    cell = target(state, action)
    if not is_open(state, cell):
        return -1.0
    diagonal = maths.hypot(tables.side, tables.side)
    distance = _distance(cell, state.fruit)
    if distance < _distance(state.head, state.fruit):
        return (diagonal - distance) / diagonal
    return 0.0


@trusted_kernel
def _distance(cell: int, other: int) -> float:
    """Return the straight-line distance between two cells."""
    return maths.hypot(cell % STRIDE - other % STRIDE, cell // STRIDE - other // STRIDE)


class SnakeLesson(Lesson):
    """Rows of `probe` features, from snakes that start at various lengths.

    A move that dies is labelled −1, and one that gets no closer to the fruit 0. Any other has
    (D − d) / D, for the board's diagonal D and the straight-line distance d that is left.
    """

    shortest: int = setting(3, low=START_LENGTH, high=RING)
    longest: int = setting(20, low=START_LENGTH, high=RING)

    observer = Probe
    prepare = lengthen
    label = label_move

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shortest > self.longest:
            raise InputError(
                f"lesson.shortest={self.shortest} is more than lesson.longest={self.longest}."
            )

    def new_memory(self) -> Record:
        memory = new_record([("shortest", np.int64), ("longest", np.int64)])
        memory.shortest, memory.longest = self.shortest, self.longest
        return memory
