"""The observer `window` for several snakes at once, one in each lane of a vector.

It is written as LLVM instructions, since the compiler finds no vectors in the plain form. Each row
of a window is loaded as one number. Its cells are then taken apart and turned in all lanes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from games.core.contract import LANES, Array, Record
from games.jit.kernel import trusted_kernel
from games.snake.rules import BORDER, STRIDE
from games.snake.senses import WINDOW_PLACES, WINDOW_SHADE

_BYTE, _INTEGER, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_INTEGERS = ir.VectorType(_INTEGER, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_TO_CORNER = BORDER * STRIDE + BORDER  # From the head back to the window's first cell.


@trusted_kernel
def observe_windows(states: Array, tables: Record, inputs: Array) -> None:
    """Write the features of `states` (LANES,) into `inputs[0]`, shape (at least 25, LANES)."""
    _write_windows(states, inputs)


@intrinsic  # type: ignore[untyped-decorator]
def _write_windows(typing: Any, states: Any, inputs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first_state = context.make_array(states)(context, builder, arguments[0]).data
        first_input = context.make_array(inputs)(context, builder, arguments[1]).data
        snakes = _Snakes(builder, builder.bitcast(first_state, _BYTE.as_pointer()), states.dtype)
        target = builder.bitcast(first_input, _FLOATS.as_pointer())
        features = [
            snakes.shade(ahead, right) for ahead, right in WINDOW_PLACES
        ] + snakes.fruit_nearness()
        for index, feature in enumerate(features):
            builder.store(feature, builder.gep(target, [_INTEGER(index)]), align=4)

    return types.void(states, inputs), generate


class _Snakes:
    """Writes the instructions that read the states. Each value has a lane for each snake."""

    def __init__(self, builder: Any, first_state: Any, record: Any) -> None:
        self._code = builder
        self._record = record
        self._states = [builder.gep(first_state, [_LONG(n * record.size)]) for n in range(LANES)]
        heading = self._field("heading", _BYTE)
        self._faces_sideways = self._is_set(heading, 1)  # East or west.
        self._faces_back = self._is_set(heading, 2)  # South or west.
        self._rows = self._window_rows()

    def shade(self, ahead: int, right: int) -> Any:
        """Return the input for the cell that lies so far ahead of the head, and to its right."""
        code = self._code
        facing_north = self._cell(east=right, south=-ahead)
        facing_east = self._cell(east=ahead, south=right)
        facing_south = self._cell(east=-right, south=ahead)
        facing_west = self._cell(east=-ahead, south=-right)
        upright = code.select(self._faces_back, facing_south, facing_north)
        sideways = code.select(self._faces_back, facing_west, facing_east)
        in_top_byte = code.select(self._faces_sideways, sideways, upright)
        content = code.ashr(in_top_byte, _INTEGERS(24))
        return code.fmul(code.sitofp(content, _FLOATS), _FLOATS(WINDOW_SHADE))

    def fruit_nearness(self) -> list[Any]:
        """Return the inputs for the fruit's offset to the right, and ahead."""
        code = self._code
        head, fruit = self._field("head", ir.IntType(16)), self._field("fruit", ir.IntType(16))
        stride = _INTEGERS(STRIDE)
        east = code.sub(code.urem(fruit, stride), code.urem(head, stride))
        north = code.sub(code.udiv(head, stride), code.udiv(fruit, stride))
        right = code.select(self._faces_sideways, code.sub(_INTEGERS(0), north), east)
        ahead = code.select(self._faces_sideways, east, north)
        features = []
        for unflipped in (right, ahead):
            offset = code.select(self._faces_back, code.sub(_INTEGERS(0), unflipped), unflipped)
            nearness = code.fdiv(_FLOATS(0.5), code.sitofp(offset, _FLOATS))
            is_level = code.icmp_signed("==", offset, _INTEGERS(0))
            features.append(code.select(is_level, _FLOATS(1.0), nearness))
        return features

    def _cell(self, east: int, south: int) -> Any:
        """Return integers whose top byte is the content of a cell, counted from the head."""
        code = self._code
        half, byte = divmod(east + BORDER, 4)
        row = self._rows[south + BORDER]
        four_cells = code.trunc(code.lshr(row, row.type(32 * half)), _INTEGERS)
        return code.shl(four_cells, _INTEGERS(24 - 8 * byte))

    def _window_rows(self) -> list[Any]:
        """Return for each row of the window the 8 cells from its first on, as one number."""
        code = self._code
        corners = []
        for state in self._states:
            head = code.zext(self._load(state, self._record.offset("head"), ir.IntType(16)), _LONG)
            # A lane that has never played has its head at 0, and must not read before its grid.
            has_played = code.icmp_unsigned(">=", head, _LONG(_TO_CORNER))
            corner = code.select(has_played, code.sub(head, _LONG(_TO_CORNER)), _LONG(0))
            corners.append(code.gep(state, [corner]))
        starts = [self._record.offset("grid") + row * STRIDE for row in range(2 * BORDER + 1)]
        return [self._gather(corners, start, _LONG) for start in starts]

    def _field(self, name: str, kind: Any) -> Any:
        values = self._gather(self._states, self._record.offset(name), kind)
        return self._code.zext(values, _INTEGERS)

    def _is_set(self, values: Any, bit: int) -> Any:
        return self._code.icmp_signed("!=", self._code.and_(values, _INTEGERS(bit)), _INTEGERS(0))

    def _gather(self, addresses: list[Any], offset: int, kind: Any) -> Any:
        vector = ir.VectorType(kind, LANES)(None)
        for lane, address in enumerate(addresses):
            value = self._load(address, offset, kind)
            vector = self._code.insert_element(vector, value, _INTEGER(lane))
        return vector

    def _load(self, address: Any, offset: int, kind: Any) -> Any:
        place = self._code.gep(address, [_LONG(offset)])
        return self._code.load(self._code.bitcast(place, kind.as_pointer()), align=1)
