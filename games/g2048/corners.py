"""The `corners` observer: `patterns`, for a net that knows where on the board each line lies.

A good player keeps its large tiles in one corner, and orders them along one wall and back along
the next row. A net can only learn that if it tells the first row from the last, and left from
right. So this net values a line in each of the 8 places, as if it had chosen a corner and a wall.
The board is then viewed in all 8 ways that it can be turned and mirrored, and the best view counts.
"""

import math

import numpy as np

from games.contract import Agent, Array, Record, new_record
from games.g2048.board import LINES, Board, rows, transpose
from games.g2048.lines import MET_FIELDS, learner, slide_valuer
from games.g2048.patterns import Patterns, describe_patterns_both_ways
from games.kernel import kernel

FourLines = tuple[int, int, int, int]

_PLACES = 8
_AS_ROWS, _AS_COLUMNS = 0, 4
"""The first of the net's four outputs for rows, and of its four for columns."""
_FORWARDS, _BACKWARDS = 0, 1
_ENTRIES = 2 * _PLACES
"""The table has a value for each line in each place, read forwards and read backwards."""


@kernel
def best_view(board: Board, table: Array) -> float:
    """Return the highest value of the board's 8 views.

    Every view reads all 8 lines. So if one is unknown, all are NaN, and so is the result.
    """
    across, down = rows(board), rows(transpose(board))
    return float(max(_best_flip(across, down, table), _best_flip(down, across, table)))


@kernel
def _best_flip(across: FourLines, down: FourLines, table: Array) -> float:
    """Return the highest value of the 4 views that have the lines `across` as their rows."""
    from_top = max(
        _view(across, down, table, _FORWARDS, _FORWARDS),
        _view(across, down, table, _BACKWARDS, _FORWARDS),
    )
    from_bottom = max(
        _view(across, down, table, _FORWARDS, _BACKWARDS),
        _view(across, down, table, _BACKWARDS, _BACKWARDS),
    )
    return max(from_top, from_bottom)


@kernel
def _view(across: FourLines, down: FourLines, table: Array, row_way: int, column_way: int) -> float:
    """Return the value of one view. Where rows are read backwards, the columns swap places."""
    of_rows = _sum(across, table, _AS_ROWS, row_way, column_way)
    return of_rows + _sum(down, table, _AS_COLUMNS, column_way, row_way)


@kernel
def _sum(lines: FourLines, table: Array, place: int, way: int, order: int) -> float:
    """Return the value of four lines, read in `way`, that lie in `order` from `place` on."""
    first, second, third, fourth = lines
    if order == _BACKWARDS:
        fourth, third, second, first = lines
    outer: float = table[first, _entry(place, way)] + table[fourth, _entry(place + 3, way)]
    inner: float = table[second, _entry(place + 1, way)] + table[third, _entry(place + 2, way)]
    return outer + inner


@kernel
def _entry(place: int, way: int) -> int:
    """Return where a line's row of the table has its value in a place, when it is read in `way`."""
    return 2 * place + way


@kernel
def _keep_places(met: Record, outputs: Array, mirrored: Array, memory: Record) -> None:
    """Store the net's outputs. To read a line backwards is to read its mirror image forwards."""
    of_line, of_mirror = memory.values[met.line], memory.values[met.mirror]
    for place in range(_PLACES):
        forwards, backwards = _entry(place, _FORWARDS), _entry(place, _BACKWARDS)
        of_line[forwards] = of_mirror[backwards] = _finite(outputs[place])
        of_line[backwards] = of_mirror[forwards] = _finite(mirrored[place])


@kernel
def _finite(value: np.float32) -> np.float32:
    return value if math.isfinite(value) else np.float32(0)


@kernel
def _forget_places(memory: Record) -> None:
    """Mark the values of every line as unknown, because the next genome is another net."""
    for index in range(memory.count):
        met = memory.met[index]
        for entry in range(_ENTRIES):
            memory.values[met.line, entry] = memory.values[met.mirror, entry] = np.nan
    memory.count = 0


class CornerPlayer(Agent):
    """Plays the move after which the board has the best view.

    It cannot look ahead, because the search needs a value that is a plain sum over the lines.
    """

    name = "net"
    decide = slide_valuer(best_view, learner(describe_patterns_both_ways, _keep_places))
    start_genome = _forget_places

    def new_memory(self) -> Record:
        memory = new_record([("values", np.float32, (LINES, _ENTRIES)), *MET_FIELDS])
        memory.values[:] = np.nan
        return memory


class Corners(Patterns):
    """The features of `Patterns`, and an output for each row and each column of the board."""

    name = "corners"
    agent = CornerPlayer

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"value as {place}" for place in self.row_names)

    @property
    def usage(self) -> str:
        return (
            "It values one line of four cells. For each legal move, slide the tiles and spawn "
            "none. Turn and mirror that board in all 8 ways. For each of these views, run the net "
            "on the 4 rows from left to right and on the 4 columns from top to bottom, and add up "
            "each line's output for its own place. Play the move with the highest sum in any view."
        )
