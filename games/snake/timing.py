"""The observer `timing`: `space`, and facts that allow for how the body moves on."""

from typing import Any, ClassVar

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.snake import way_out
from games.snake.bitboard import bit_of, flip, holds, spread
from games.snake.rules import AHEAD, segment
from games.snake.senses import is_open, target
from games.snake.space import COUNT, MEMORY_FIELDS, REACHES_TAIL, Space, observe_space
from games.snake.way_out import NONE, UNKNOWN, search_way_out

_FEATURES = (
    "a lower bound on the steps to the fruit, as the tail frees a cell with each / half the side",
    "no other move has a lower such bound",
    "free neighbours of the fruit / 2",
    "5 if the tail is not reachable, and a search shows that there is no way out",
    f"2 if that search has found none in {way_out.MOST_STEPS} steps, and has given up",
)
_STEPS, _IS_QUICKEST, _ROOM, _IS_DOOMED, _IS_IN_DOUBT = range(COUNT, COUNT + len(_FEATURES))


@trusted_kernel
def observe_timing(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the 25 features of `Timing` for each move into `rows`, shape (3, at least 25)."""
    observe_space(state, tables, memory, rows)
    words = (tables.side * tables.side + 63) // 64
    fewest = float(tables.side * tables.side)
    for action in range(3):
        out = rows[action]
        for index in range(COUNT, COUNT + len(_FEATURES)):
            out[index] = 0
        head = target(state, action)
        if not is_open(state, head):
            continue
        eats = head == state.fruit
        if not eats:
            if words == 2:  # As in `space`, the compiler then unrolls every loop.
                steps = _steps_to_fruit(state, memory, 2, head, tables.side)
            else:
                steps = _steps_to_fruit(state, memory, words, head, tables.side)
            out[_STEPS] = 2 * steps / tables.side
        fewest = min(fewest, out[_STEPS])
        taken = segment(state, state.length - 1) if eats else head  # Eating keeps the tail there.
        for step in AHEAD:
            neighbour = state.fruit + step
            out[_ROOM] += (neighbour != taken and is_open(state, neighbour)) / 2
        wins = eats and state.length + 1 == tables.side * tables.side
        if not out[REACHES_TAIL] and not wins:
            outcome = search_way_out(state, memory, head)
            out[_IS_DOOMED] = 5 * (outcome == NONE)
            out[_IS_IN_DOUBT] = 2 * (outcome == UNKNOWN)
    for action in range(3):
        is_safe = is_open(state, target(state, action))
        rows[action, _IS_QUICKEST] = is_safe and rows[action, _STEPS] == fewest


@trusted_kernel
def _steps_to_fruit(state: Record, memory: Record, words: int, head: int, side: int) -> int:
    """Return the steps from `head` to the fruit, by a flood that the retreating tail lets through.

    The flood can wait for a cell to be freed, and a snake may lack the room for that. So this is a
    lower bound. It needs the `free_before` that `observe_space` has left.
    """
    for index in range(words):
        memory.free[index] = memory.free_before[index]
        memory.reached[index] = 0
    flip(memory.reached, bit_of(head, side))
    last = state.length - 1
    flip(memory.free, bit_of(segment(state, last), side))  # The move itself frees that one.
    fruit = bit_of(state.fruit, side)
    steps = 0
    while not holds(memory.reached, fruit):
        steps += 1
        if steps <= last:
            flip(memory.free, bit_of(segment(state, last - steps), side))
        spread(memory, words, memory.reached, memory.free)
    return steps


class Timing(Space):
    """The features of `Space`, and the ways to the fruit and out of a pocket as the tail moves."""

    name = "timing"
    observe = observe_timing
    # If it began with the fields of `space`, Numba would take it for a subtype of those, and warn.
    memory_fields: ClassVar[list[Any]] = [*way_out.FIELDS, *MEMORY_FIELDS]

    @property
    def features(self) -> tuple[str, ...]:
        return super().features + _FEATURES

    @property
    def caveat(self) -> str:
        return "It searches the snake's own moves for a way out of each pocket."
