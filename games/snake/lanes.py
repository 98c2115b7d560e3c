"""Several snakes at once, one in each lane of a vector.

Most steps only move a snake into an empty cell. Those are made here for all lanes together, with no
branch, and `rules.step` plays the others. From `enter` to `leave`, a state has only its grid and
its trail up to date. The rest is in the record `snakes`, with a number a lane for each of FIELDS.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.snake.laps import next_check
from games.snake.rules import (
    AHEAD,
    BODY,
    BORDER,
    EMPTY,
    LEFT,
    RIGHT,
    RING,
    STRAIGHT,
    STRIDE,
    segment,
)
from games.snake.senses import fruit_offset

FIELDS = (
    "corner",  # the cell BORDER above the head and BORDER left of it; so 0 is safe in an idle lane
    "heading",
    "head_index",  # where the head is in the trail
    "tail_index",
    "fruit_right",  # the fruit's offset from the head
    "fruit_ahead",
    "blocked",  # bit i is set unless action i leads into an empty cell; the observer writes it
    "countdown",  # at 1, the next step could starve the snake or skip laps; 0 in an idle lane
    "steps",  # those since `enter`
    "left_turns",
    "right_turns",
)
_TO_HEAD = np.uint32(BORDER * STRIDE + BORDER)


@trusted_kernel
def enter(snakes: Record, lane: int, state: Record, tables: Record) -> None:
    """Take a live snake into its lane."""
    snakes.corner[lane] = state.head - _TO_HEAD
    snakes.heading[lane] = state.heading
    snakes.head_index[lane] = state.travelled & (RING - 1)
    snakes.tail_index[lane] = (state.travelled - state.length + 1) & (RING - 1)
    snakes.fruit_right[lane], snakes.fruit_ahead[lane] = fruit_offset(state)
    too_hungry = min(next_check(state.hungry + 1, state.length), tables.hunger)
    snakes.countdown[lane] = too_hungry - state.hungry
    snakes.steps[lane] = snakes.left_turns[lane] = snakes.right_turns[lane] = 0


@trusted_kernel
def leave(snakes: Record, lane: int, state: Record) -> None:
    """Bring the state of a snake that `step` has not moved up to date, and leave its lane idle."""
    steps = np.int64(snakes.steps[lane])
    left_turns, right_turns = np.int64(snakes.left_turns[lane]), np.int64(snakes.right_turns[lane])
    state.travelled += steps
    state.hungry += steps
    state.moves[LEFT] += left_turns
    state.moves[RIGHT] += right_turns
    state.moves[STRAIGHT] += steps - left_turns - right_turns
    state.head = snakes.corner[lane] + _TO_HEAD
    state.heading = snakes.heading[lane]
    state.grid[segment(state, state.length - 1)] = BODY
    snakes.countdown[lane] = 0


@trusted_kernel
def step(snakes: Record, states: Array, values: Array) -> int:
    """Play the best of `values` (1, actions, lanes). Return a bit for each unmoved snake.

    The writes to the grids do not depend on the moves, so they need not wait for the net. Each tail
    is cleared in advance, and each head is drawn one step late, when it has become the neck.
    """
    for lane in range(len(snakes.corner)):
        state = states[lane]
        head = snakes.corner[lane] + _TO_HEAD
        state.grid[state.trail[snakes.tail_index[lane]]] = EMPTY
        state.grid[head] = BODY
        state.trail[snakes.head_index[lane]] = head
    return int(_move(snakes, values))


class SnakeVectors:
    """Writes the LLVM instructions that read and write `snakes`, a whole field at a time."""

    def __init__(self, code: Any, kind: Any, snakes: Any) -> None:
        self.code = code
        self.lanes = kind.typeof("corner").nitems
        self.integers = ir.VectorType(ir.IntType(32), self.lanes)
        self.floats = ir.VectorType(ir.FloatType(), self.lanes)
        self._kind = kind
        self._start = snakes

    def __getitem__(self, field: str) -> Any:
        return self.load(self.integers, self._start, self._kind.offset(field))

    def __setitem__(self, field: str, value: Any) -> None:
        self.store(value, self._start, self._kind.offset(field))

    def in_lane(self, field: str, lane: int) -> Any:
        """Return one number of a field."""
        return self.load(ir.IntType(32), self._start, self._kind.offset(field) + 4 * lane)

    def load(self, kind: Any, start: Any, offset: Any) -> Any:
        """Load a value that lies `offset` bytes after `start`."""
        return self.code.load(self._address(kind, start, offset), align=1)

    def store(self, value: Any, start: Any, offset: Any) -> None:
        """Store a value `offset` bytes after `start`."""
        self.code.store(value, self._address(value.type, start, offset), align=1)

    def by_heading(self, heading: Any, north: Any, east: Any, south: Any, west: Any) -> Any:
        """Pick in each lane the value for its heading."""
        code = self.code
        is_sideways, is_back = (
            code.icmp_unsigned("!=", code.and_(heading, self.integers(bit)), self.integers(0))
            for bit in (1, 2)
        )
        upright, sideways = code.select(is_back, south, north), code.select(is_back, west, east)
        return code.select(is_sideways, sideways, upright)

    def _address(self, kind: Any, start: Any, offset: Any) -> Any:
        offset = ir.IntType(64)(offset) if isinstance(offset, int) else offset
        first_byte = self.code.bitcast(start, ir.IntType(8).as_pointer())
        return self.code.bitcast(self.code.gep(first_byte, [offset]), kind.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def _move(typing: Any, snakes: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_value = context.make_array(values)(context, builder, arguments[1]).data
        return _write_moves(SnakeVectors(builder, snakes, arguments[0]), first_value)

    return types.int64(snakes, values), generate


def _write_moves(snakes: SnakeVectors, first_value: Any) -> Any:
    """Write the instructions of `step` that follow the net."""
    code, number = snakes.code, snakes.integers
    turns_left, turns_right = _turns(snakes, first_value)

    def by_action(left: Any, straight: Any, right: Any) -> Any:
        return code.select(turns_right, right, code.select(turns_left, left, straight))

    def plus(field: str, amount: Any) -> Any:
        return code.add(snakes[field], amount)

    action_bit = by_action(number(1 << LEFT), number(1 << STRAIGHT), number(1 << RIGHT))
    is_blocked = code.icmp_unsigned("!=", code.and_(snakes["blocked"], action_bit), number(0))
    stays = code.or_(is_blocked, code.icmp_unsigned("<=", snakes["countdown"], number(1)))

    heading = code.and_(plus("heading", by_action(number(-1), number(0), number(1))), number(3))
    right, ahead = snakes["fruit_right"], snakes["fruit_ahead"]
    left, behind = code.sub(number(0), right), code.sub(number(0), ahead)
    moved = {
        "corner": plus("corner", snakes.by_heading(heading, *map(number, AHEAD.tolist()))),
        "heading": heading,
        "head_index": code.and_(plus("head_index", number(1)), number(RING - 1)),
        "tail_index": code.and_(plus("tail_index", number(1)), number(RING - 1)),
        "fruit_right": by_action(ahead, right, behind),
        "fruit_ahead": code.sub(by_action(left, ahead, right), number(1)),
        "countdown": plus("countdown", number(-1)),
        "steps": plus("steps", number(1)),
        "left_turns": plus("left_turns", code.zext(turns_left, number)),
        "right_turns": plus("right_turns", code.zext(turns_right, number)),
    }
    is_unmoved = code.and_(stays, code.icmp_unsigned("!=", snakes["countdown"], number(0)))
    for field, value in moved.items():
        snakes[field] = code.select(stays, snakes[field], value)
    return code.zext(code.bitcast(is_unmoved, ir.IntType(snakes.lanes)), ir.IntType(64))


def _turns(snakes: SnakeVectors, first_value: Any) -> tuple[Any, Any]:
    """Return where the best action is left, and where right. Ties go to the first. NaN loses."""
    code = snakes.code
    highest = snakes.floats(-np.inf)
    leads = []
    for action in (LEFT, STRAIGHT, RIGHT):
        value = snakes.load(snakes.floats, first_value, 4 * snakes.lanes * action)
        leads.append(code.fcmp_ordered(">", value, highest))
        highest = code.select(leads[action], value, highest)
    return code.not_(code.or_(leads[STRAIGHT], leads[RIGHT])), leads[RIGHT]
