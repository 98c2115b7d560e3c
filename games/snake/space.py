"""The observer `space`: facts about the board as it would be after each move.

It holds no route and ranks no move. Paths run through the cells that are free after the move, as
if the body then stood still. A move that eats is described without the next fruit, which is chance.
The facts that warn of rare deaths are scaled up, so that selection feels their weights.
"""

from typing import Any, ClassVar

import numpy as np

from games.core.bits import count_bits
from games.core.contract import Array, Observer, Record, new_record
from games.jit.kernel import trusted_kernel
from games.snake import bitboard
from games.snake.bitboard import ONE, ZERO, beside, bit_of, flip, holds, spread
from games.snake.rules import (
    AHEAD,
    BORDER,
    EMPTY,
    NORTH,
    SOUTH,
    STRAIGHT,
    STRIDE,
    WEST,
    cell_at,
    segment,
    turned,
)
from games.snake.senses import is_open, manhattan, target

_FEATURES = (
    "dies at once (the other features are then 0)",
    "eats",
    "fruit reachable",
    "path distance to the fruit / half the side",
    "closer to the fruit, by Manhattan distance",
    "share of the free cells that are reachable",
    "tail reachable",
    "path distance to the tail / side",
    "number of free regions / 2",
    "free cells with at most one free neighbour / 4",
    "free neighbours of the head / 2",
    "perimeter of the free area / (2 sides)",
    "turn: left -1, straight 0, right 1",
    "turns at all",
    "length / area",
    "8 times the steps since the last fruit / hunger limit",
    "the wall to the right is an odd number of cells away",
    "the wall ahead is an odd number of cells away",
    "5 if shut in: fewer cells are reachable than steps pass before the body opens a way out",
    "8 times those steps / (reachable cells + 1), at most 8",
)
COUNT = len(_FEATURES)
REACHES_TAIL = _FEATURES.index("tail reachable")
MEMORY_FIELDS = [
    *bitboard.SHAPE_FIELDS,
    ("free_before", bitboard.BOARD),  # the free cells before the move
    ("free", bitboard.BOARD),  # the free cells after it
    ("reached", bitboard.BOARD),  # the head, and the free cells that it can reach
    ("near_tail", bitboard.BOARD),  # the tail and its free neighbours
    ("border", bitboard.BOARD),  # `reached` and all its neighbours
    ("mask_fatal", np.bool_),
]


@trusted_kernel
def observe_space(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the 20 features of `Space` for each move into `rows`, shape (3, at least 20)."""
    words = (tables.side * tables.side + 63) // 64
    if words == 2:  # Sides 9 to 11: with the count known, the compiler unrolls every loop.
        _observe(state, tables, memory, rows, 2)
    else:
        _observe(state, tables, memory, rows, words)


@trusted_kernel
def _observe(state: Record, tables: Record, memory: Record, rows: Array, words: int) -> None:
    """Do the work of `observe_space`, with boards that are `words` long."""
    side = tables.side
    memory.free_before[: words + 1] = 0
    for row in range(side):
        bits = ZERO
        for column in range(side):
            is_free = state.grid[np.uint64(cell_at(column, row))] >= EMPTY
            bits |= np.uint64(is_free) << np.uint64(column)
        word, shift = divmod(row * side, 64)
        memory.free_before[word] |= bits << np.uint64(shift)
        # The bits that spill over. A shift by 64 is undefined, so it is made in two parts.
        memory.free_before[word + 1] |= bits >> ONE >> np.uint64(63 - shift)

    for action in range(3):
        out = rows[action]
        head = target(state, action)
        for index in range(COUNT):
            out[index] = 0
        if not is_open(state, head):
            out[0] = 1
            continue
        eats = head == state.fruit
        for index in range(words):
            memory.free[index] = memory.free_before[index]
        if not eats:
            flip(memory.free, bit_of(segment(state, state.length - 1), side))
        flip(memory.free, bit_of(head, side))

        tail = segment(state, state.length - (1 if eats else 2))
        to_fruit, to_tail = _flood(memory, words, head, state.fruit, tail, side)
        reached = 0
        for index in range(words):
            reached += count_bits(memory.reached[index] & memory.free[index])
        dead_ends, perimeter = _outline(memory, words)
        neighbours = 0
        for step in AHEAD:
            neighbours += head + step != tail and is_open(state, head + step)
        length = state.length + eats
        wait = 0 if to_tail >= 0 else _steps_until_open(state, memory, words, length - 2, side)

        # The indices are those of _FEATURES.
        out[1] = eats
        out[2] = to_fruit >= 0
        out[3] = 2 * max(to_fruit, 0) / side
        out[4] = manhattan(head, state.fruit) < manhattan(state.head, state.fruit)
        out[5] = reached / (side * side - length) if length < side * side else 1
        out[6] = to_tail >= 0
        out[7] = max(to_tail, 0) / side
        out[8] = _regions(memory, words, neighbours) / 2
        out[9] = dead_ends / 4
        out[10] = neighbours / 2
        out[11] = perimeter / (2 * side)
        out[12] = action - STRAIGHT
        out[13] = action != STRAIGHT
        out[14] = length / (side * side)
        out[15] = 0 if eats else 8 * (state.hungry + 1) / tables.hunger
        heading = turned(state.heading, action)
        out[16] = _cells_to_wall(head, (heading + 1) & 3, side) & 1
        out[17] = _cells_to_wall(head, heading, side) & 1
        out[18] = 5 * (reached < wait)
        out[19] = 8 * min(wait / (reached + 1), 1)


@trusted_kernel
def _steps_until_open(state: Record, memory: Record, words: int, last: int, side: int) -> int:
    """Return how many steps pass before the body opens a way out of `reached`.

    That is the number of segments behind the hindmost one that borders on `reached`. `last` is the
    index of the segment to count from.
    """
    for index in range(words):
        memory.border[index] = memory.reached[index]
    spread(memory, words, memory.border, memory.whole)
    wait = 0
    while not holds(memory.border, bit_of(segment(state, last - wait), side)):
        wait += 1
    return wait


@trusted_kernel
def _cells_to_wall(cell: int, heading: int, side: int) -> int:
    """Return how many cells lie between `cell` and the wall in the direction `heading`."""
    row, column = divmod(np.uint32(cell), STRIDE)
    place = (row if heading in (NORTH, SOUTH) else column) - BORDER
    return int(place if heading in (NORTH, WEST) else side - 1 - place)


@trusted_kernel
def _flood(
    memory: Record, words: int, head: int, fruit: int, tail: int, side: int
) -> tuple[int, int]:
    """Fill `reached` from the head. Return the path distances to the fruit and to the tail.

    A distance is −1 if there is no path.
    """
    reached = memory.reached
    near_tail = memory.near_tail
    fruit_bit = bit_of(fruit, side)
    for index in range(words):
        reached[index] = near_tail[index] = 0
    flip(reached, bit_of(head, side))
    flip(near_tail, bit_of(tail, side))
    spread(memory, words, near_tail, memory.free)
    # Count the rounds in which the flood is still short of each. It is branch-free on purpose.
    short_of_fruit = short_of_tail = rounds = 0
    growing = True
    while growing:
        touching = ZERO
        for index in range(words):
            touching |= reached[index] & near_tail[index]
        short_of_fruit += not holds(reached, fruit_bit)
        short_of_tail += touching == 0
        rounds += 1
        growing = spread(memory, words, reached, memory.free)
    to_tail = short_of_tail + 1 if short_of_tail < rounds else -1
    to_fruit = short_of_fruit if short_of_fruit < rounds else -1
    if manhattan(head, tail) == 1:
        to_tail = 1
    return to_fruit, to_tail


@trusted_kernel
def _outline(memory: Record, words: int) -> tuple[int, int]:
    """Return the number of dead ends in the free area, and the length of its perimeter."""
    dead_ends = perimeter = 0
    before = ZERO
    for index in range(words):
        free = memory.free[index]
        after = memory.free[index + 1] if index + 1 < words else ZERO
        west, east, north, south = beside(memory, index, before, free, after)
        two_or_more = (west & east) | (north & south) | ((west | east) & (north | south))
        dead_ends += count_bits(free & ~two_or_more)
        # As many edges face east as west, and as many south as north.
        perimeter += 2 * (count_bits(free & ~west) + count_bits(free & ~north))
        before = free
    return dead_ends, perimeter


@trusted_kernel
def _regions(memory: Record, words: int, neighbours: int) -> int:
    """Return the number of free regions. `neighbours` is the number of free cells beside the head.

    It starts from the `reached` that `_flood` left, and overwrites it.
    """
    count = 1
    if neighbours != 1:  # Then the flood may have filled several regions, or none.
        count = 0
        for index in range(words):
            memory.reached[index] = 0
    for index in range(words):
        while memory.free[index] & ~memory.reached[index] != 0:
            unreached = memory.free[index] & ~memory.reached[index]
            count += 1
            lowest_cell = unreached & (~unreached + ONE)
            memory.reached[index] |= lowest_cell
            while spread(memory, words, memory.reached, memory.free):
                pass
    return count


@trusted_kernel
def surviving_moves(state: Record, tables: Record, memory: Record) -> int:
    """Return as bits the moves that do not die at once.

    If all three do, or if `mask_fatal` is off, return all three.
    """
    mask = 0
    for action in range(3):
        mask |= is_open(state, target(state, action)) << action
    return mask if mask and memory.mask_fatal else 0b111


class Space(Observer):
    """For each move: what is reachable after it, and the shape of the free area."""

    mask_fatal: bool = True
    """Take a move that dies at once only when all do."""

    name = "space"
    per_move = True
    observe = observe_space
    allowed = surviving_moves
    memory_fields: ClassVar[list[Any]] = MEMORY_FIELDS

    @property
    def features(self) -> tuple[str, ...]:
        return _FEATURES

    @property
    def usage(self) -> str:
        usage = super().usage
        if self.mask_fatal:
            usage += " Pass over a move that dies at once, unless all do."
        return usage

    def new_memory(self) -> Record:
        memory = new_record(self.memory_fields)
        bitboard.describe_shape(memory, self.game.size)
        memory.mask_fatal = self.mask_fatal
        return memory
