"""The observer `window` for the snakes of `games.snake.lanes`, one in each lane of a vector.

It is written as LLVM instructions, since the compiler finds no vectors in the plain form. Each row
of a window is loaded as one number. Its cells are then taken apart and turned in all lanes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from games.core.contract import Array, LaneKernels, Record
from games.jit.kernel import trusted_kernel
from games.snake import lanes
from games.snake.lanes import SnakeVectors
from games.snake.rules import BORDER, EMPTY, STRIDE
from games.snake.senses import WINDOW_PLACES, WINDOW_SHADE

_NEXT_PLACES = [(0, -1), (1, 0), (0, 1)]  # Where each action leads: ahead, and to the right.


@trusted_kernel
def observe_windows(snakes: Record, states: Array, inputs: Array) -> None:
    """Write the features into `inputs[0]`, shape (at least 25, lanes), and set `snakes.blocked`."""
    _write_windows(snakes, states, inputs)


KERNELS = LaneKernels(lanes.FIELDS, lanes.enter, observe_windows, lanes.step, lanes.leave)


@intrinsic  # type: ignore[untyped-decorator]
def _write_windows(typing: Any, snakes: Any, states: Any, inputs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors = SnakeVectors(builder, snakes, arguments[0])
        first_state = context.make_array(states)(context, builder, arguments[1]).data
        first_input = context.make_array(inputs)(context, builder, arguments[2]).data
        windows = _Windows(vectors, first_state, states.dtype)

        def write(index: int, feature: Any) -> None:
            vectors.store(feature, first_input, 4 * vectors.lanes * index)

        # The divisions are slow, and so begin first.
        for index, field in enumerate(("fruit_right", "fruit_ahead"), start=len(WINDOW_PLACES)):
            write(index, _nearness(vectors, vectors[field]))
        for index, place in enumerate(WINDOW_PLACES):
            write(index, windows.shade(*place))
        vectors["blocked"] = windows.blocked_actions()

    return types.void(snakes, states, inputs), generate


def _nearness(snakes: SnakeVectors, offset: Any) -> Any:
    """Return the input for an offset of the fruit."""
    code = snakes.code
    nearness = code.fdiv(snakes.floats(0.5), code.sitofp(offset, snakes.floats))
    is_level = code.icmp_signed("==", offset, snakes.integers(0))
    return code.select(is_level, snakes.floats(1.0), nearness)


class _Windows:
    """Writes the instructions that read the grids. Each value has a lane for each snake."""

    def __init__(self, snakes: SnakeVectors, first_state: Any, state: Any) -> None:
        self._snakes = snakes
        self._first_state = first_state
        self._heading = snakes["heading"]
        code, long = snakes.code, ir.IntType(64)
        corners = [
            code.add(code.zext(snakes.in_lane("corner", lane), long), long(lane * state.size))
            for lane in range(snakes.lanes)
        ]
        starts = [long(state.offset("grid") + row * STRIDE) for row in range(2 * BORDER + 1)]
        self._rows = [self._row([code.add(one, start) for one in corners]) for start in starts]

    def shade(self, ahead: int, right: int) -> Any:
        """Return the input for the cell that lies so far ahead of the head, and to its right."""
        code, floats = self._snakes.code, self._snakes.floats
        return code.fmul(code.sitofp(self._content(ahead, right), floats), floats(WINDOW_SHADE))

    def blocked_actions(self) -> Any:
        """Return a bit for each action that does not lead into an empty cell."""
        code, number = self._snakes.code, self._snakes.integers
        bits = number(0)
        for action, place in enumerate(_NEXT_PLACES):
            is_taken = code.icmp_signed("!=", self._content(*place), number(EMPTY))
            bits = code.or_(bits, code.select(is_taken, number(1 << action), number(0)))
        return bits

    def _content(self, ahead: int, right: int) -> Any:
        in_top_byte = self._snakes.by_heading(
            self._heading,
            north=self._cell(east=right, south=-ahead),
            east=self._cell(east=ahead, south=right),
            south=self._cell(east=-right, south=ahead),
            west=self._cell(east=-ahead, south=-right),
        )
        return self._snakes.code.ashr(in_top_byte, self._snakes.integers(24))

    def _cell(self, east: int, south: int) -> Any:
        """Return integers whose top byte is the content of a cell, counted from the head."""
        half, byte = divmod(east + BORDER, 4)
        four_cells = self._rows[south + BORDER][half]
        return self._snakes.code.shl(four_cells, self._snakes.integers(24 - 8 * byte))

    def _row(self, offsets: list[Any]) -> list[Any]:
        """Load the 8 cells from each lane's offset on. Return the first 4, and the last 4."""
        snakes, code = self._snakes, self._snakes.code
        # They travel as doubles, because x86 can load one of those into half of a vector.
        rows = ir.VectorType(ir.DoubleType(), snakes.lanes)(None)
        for lane, offset in enumerate(offsets):
            row = snakes.load(ir.DoubleType(), self._first_state, offset)
            rows = code.insert_element(rows, row, ir.IntType(32)(lane))
        halves = code.bitcast(rows, ir.VectorType(ir.IntType(32), 2 * snakes.lanes))
        picks = (snakes.integers(list(range(half, 2 * snakes.lanes, 2))) for half in (0, 1))
        return [code.shuffle_vector(halves, halves, pick) for pick in picks]
