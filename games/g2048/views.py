"""The value of a board in its 8 views, for `corners`, with a view in each lane of a vector.

It is written as LLVM instructions, since the compiler finds no vectors in the plain form.

The table has 16 entries for each line: its value in each of the 8 places, read forwards and read
backwards. No view moves a line from an edge to the inside, or back. So the 8 entries for the edges
come first, and one load brings a line's values for all the views.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from games.core.contract import Array, Record
from games.core.errors import InputError
from games.g2048.board import LINES, Board, rows, transpose
from games.g2048.lines import learner, slide_valuer
from games.g2048.patterns import describe_patterns_both_ways
from games.jit.kernel import trusted_kernel

_PLACES = 8
"""The 4 rows from the top, and then the 4 columns from the left."""
_FORWARDS, _BACKWARDS = 0, 1
_ON_EDGES, _INSIDE = np.arange(16, dtype=np.uint32).reshape(2, 4, 2)
ENTRY = np.empty((_PLACES, 2), np.uint32)
"""Where a line's row of the table has its value, by the place and the way of reading."""
ENTRY[[0, 3, 4, 7]] = _ON_EDGES
ENTRY[[1, 2, 5, 6]] = _INSIDE

_VIEWS = 8
_INTEGER = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), _VIEWS)
_LANES = ir.VectorType(_INTEGER, _VIEWS)


def _entries_by_view() -> Array:
    """Return the entry that each of a board's lines has in each view: (_PLACES, _VIEWS)."""
    cells = np.arange(16).reshape(4, 4)
    views = [np.rot90(side, turns) for side in (cells, cells.T) for turns in range(4)]
    place_on_board = {tuple(line): place for place, line in enumerate([*cells, *cells.T])}
    entries = np.zeros((_PLACES, _VIEWS), int)
    for lane, view in enumerate(views):
        for place, line in enumerate([*view, *view.T]):
            way = _FORWARDS if line[0] < line[-1] else _BACKWARDS
            entries[place_on_board[tuple(sorted(line))], lane] = ENTRY[place, way]
    return entries


@trusted_kernel
def _keep_places(met: Record, outputs: Array, mirrored: Array, memory: Record) -> None:
    """Store the net's outputs. To read a line backwards is to read its mirror image forwards."""
    of_line, of_mirror = memory.values[met.line], memory.values[met.mirror]
    for place in range(_PLACES):
        forwards, backwards = ENTRY[place, _FORWARDS], ENTRY[place, _BACKWARDS]
        of_line[forwards] = of_mirror[backwards] = _finite(outputs[place])
        of_line[backwards] = of_mirror[forwards] = _finite(mirrored[place])


@trusted_kernel
def _finite(value: np.float32) -> np.float32:
    return value if math.isfinite(value) else np.float32(0)


@trusted_kernel
def _best_view(board: Board, table: Array) -> float:
    """Return the highest value of the board's 8 views. `table` is float32 (LINES, 16).

    Every view reads all 8 lines. So if one is unknown, all are NaN, and so is the result.
    """
    return float(_highest_sum(rows(board) + rows(transpose(board)), table))


@intrinsic  # type: ignore[untyped-decorator]
def _highest_sum(typing: Any, lines: Any, table: Any) -> Any:
    if table != types.NestedArray(types.float32, (LINES, ENTRY.size)):
        raise InputError(f"memory.values must be float32 of shape ({LINES}, {ENTRY.size}).")

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        first_entry = context.make_array(table)(context, code, arguments[1]).data
        halves = code.bitcast(first_entry, _FLOATS.as_pointer())
        values = [
            _values_by_view(code, halves, code.extract_value(arguments[0], place), entries)
            for place, entries in enumerate(_entries_by_view())
        ]
        return _highest(code, code.fadd(_sum(code, *values[:4]), _sum(code, *values[4:])))

    return types.float32(lines, table), generate


def _values_by_view(code: Any, halves: Any, line: Any, entries: Array) -> Any:
    """Return a line's value in each view. `halves` is the table, with two vectors for each line."""
    (half,) = set(entries // _VIEWS)  # A line is on an edge in every view, or in none.
    index = code.add(code.mul(line, line.type(2)), line.type(int(half)))
    stored = code.load(code.gep(halves, [index]), align=4)
    return code.shuffle_vector(stored, stored, _LANES((entries % _VIEWS).tolist()))


def _sum(code: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Add up four lines, in an order that rounds the same on a mirrored board."""
    return code.fadd(code.fadd(first, fourth), code.fadd(second, third))


def _highest(code: Any, values: Any) -> Any:
    """Return the highest lane. In each of three rounds, half of the lanes meet the other half."""
    for distance in (4, 2, 1):
        partners = _LANES([lane ^ distance for lane in range(_VIEWS)])
        others = code.shuffle_vector(values, values, partners)
        values = code.select(code.fcmp_ordered(">", values, others), values, others)
    return code.extract_element(values, _INTEGER(0))


value_slides = slide_valuer(_best_view, learner(describe_patterns_both_ways, _keep_places))
"""The `decide` of a net on `corners`."""
