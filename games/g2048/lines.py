"""The `lines` observer: a net values each row and column of the board after a slide.

A line's value is worked out once for each genome, and kept. So the net is a table, which
expectimax searches as fast as it does the hand-made heuristic.
"""

import math
from typing import Literal

import numpy as np

from games.contract import Array, Net, Observer, Record
from games.g2048.board import LINES, RANKS, ranks_in, rows, transpose
from games.g2048.rules import board_of, quick_slides
from games.g2048.search import (
    EDGE,
    INNER,
    MAX_DEPTH,
    Searcher,
    complete,
    line_sum,
    missing_lines,
    search,
)
from games.kernel import kernel
from games.settings import setting

_LINES_AT_ONCE = 16
_CUBE_SCALE = 8**3  # rank³ divided by this is (rank / 8)³.


def _feature_names() -> tuple[str, ...]:
    """Return the meaning of each feature that `describe` writes, in order."""
    cells = ("a", "b", "c", "d")
    pairs = (("a", "b"), ("b", "c"), ("c", "d"))
    names = [f"{x} / 4 - 1" for x in cells]
    names += [f"{x} is empty" for x in cells]
    names += [f"({x} / 8)^3" for x in cells]
    names += [f"{x} and {y} are equal tiles" for x, y in pairs]
    names += [f"{x} and {y} are tiles one rank apart" for x, y in pairs]
    names += [f"|{x} - {y}| / 3, or 0 if either is empty" for x, y in pairs]
    names += [f"|({x} / 8)^3 - ({y} / 8)^3|" for x, y in pairs]
    names += [
        "the lesser of the total rise and the total fall of (rank / 8)^3 along the line",
        "the pairs of equal neighbours, once the gaps are closed",
        "the sum of rank / 4 over those pairs",
    ]
    return tuple(names)


_FEATURES = _feature_names()


@kernel
def describe(line: int, row: Array) -> None:
    """Write the 27 features of a line into `row`, in the order of _FEATURES.

    It multiplies by truth values to be branch-free, on purpose.
    """
    ranks = ranks_in(line)
    pairs = paired_ranks = previous = 0
    for cell, rank in enumerate(ranks):
        row[cell] = rank / 4 - 1
        row[4 + cell] = rank == 0
        row[8 + cell] = rank**3 / _CUBE_SCALE
        is_pair = (rank > 0) & (rank == previous)
        pairs += is_pair
        paired_ranks += is_pair * rank
        previous = rank if rank else previous
    rise = fall = 0
    for pair, (one, other) in enumerate((ranks[0:2], ranks[1:3], ranks[2:4])):
        are_tiles = (one > 0) & (other > 0)
        gap = abs(one - other)
        climb = other**3 - one**3
        row[12 + pair] = are_tiles & (gap == 0)
        row[15 + pair] = are_tiles & (gap == 1)
        row[18 + pair] = are_tiles * gap / 3
        row[21 + pair] = abs(climb) / _CUBE_SCALE
        rise += max(climb, 0)
        fall += max(-climb, 0)
    row[24] = min(rise, fall) / _CUBE_SCALE
    row[25] = pairs
    row[26] = paired_ranks / 4


@kernel
def observe_lines(state: Record, tables: Record, memory: Record, out: Array) -> None:
    """Write the features of the 4 rows and the 4 columns into `out`, shape (8, at least 27)."""
    board = board_of(state)
    for number, line in enumerate(rows(board) + rows(transpose(board))):
        describe(line, out[number])


@kernel
def decide_lines(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    """Value each legal move by the net's values for lines, with a search if `depth` is not 1."""
    board = board_of(state)
    if memory.depth != 1:
        lines = tables.lines[missing_lines(board, memory)]
        first = memory.count
        for line in lines:
            _list_if_unknown(line, memory)
        _learn(memory.met[first : memory.count], net, memory)
        complete(lines, memory)
        search(board, tables, memory, values)
        return
    # Games without look-ahead meet few of all lines, so each is valued only when it turns up.
    slides = quick_slides(board, tables)
    for action in range(4):
        values[action] = line_sum(slides[action], memory.values)
    if math.isnan(values[0] + values[1] + values[2] + values[3]):  # Some line has no value yet.
        first = memory.count
        for slid in slides:
            for line in rows(slid) + rows(transpose(slid)):
                _list_if_unknown(line, memory)
        _learn(memory.met[first : memory.count], net, memory)
        for action in range(4):
            values[action] = line_sum(slides[action], memory.values)


@kernel
def _list_if_unknown(line: int, memory: Record) -> None:
    """Add a line to `memory.met` if it has no value yet, which NaN marks.

    It and its mirror image get the value 0 for now, so that neither is listed again.
    """
    if math.isnan(memory.values[line, EDGE]):
        memory.values[line, EDGE] = memory.values[_mirror(line), EDGE] = 0
        memory.met[memory.count] = line
        memory.count += 1


@kernel
def _learn(lines: Array, net: Net, memory: Record) -> None:
    """Value each line as the sum of the net's outputs for it and for its mirror image."""
    for first in range(0, len(lines), _LINES_AT_ONCE):
        batch = lines[first : first + _LINES_AT_ONCE]
        for index, line in enumerate(batch):
            describe(line, net.inputs[2 * index])
            describe(_mirror(line), net.inputs[2 * index + 1])
        net.forward(2 * len(batch))
        for index, line in enumerate(batch):
            for kind in (EDGE, INNER):
                value = np.float64(net.outputs[2 * index, kind]) + net.outputs[2 * index + 1, kind]
                value = value if math.isfinite(value) else np.float64(0)
                memory.values[line, kind] = memory.values[_mirror(line), kind] = value


@kernel
def _mirror(line: int) -> int:
    """Return the line with the same cells in reverse order."""
    first, second, third, fourth = ranks_in(line)
    return fourth + RANKS * (third + RANKS * (second + RANKS * first))


@kernel
def forget_lines(memory: Record) -> None:
    """Mark the value of every line as unknown, because the next genome is another net."""
    for line in memory.met[: memory.count]:
        memory.values[line, :] = memory.values[_mirror(line), :] = np.nan
    memory.count = memory.ranks = 0


class LineSearcher(Searcher):
    """Plays the line net, with look-ahead if `depth` is above 1.

    Evolution only teaches the net to rank the moves on one board. A plain search would steer for
    the far boards that it overrates, whatever lies on the way. `blend` makes the way count.
    """

    depth: int | Literal["auto"] = setting(1, low=1, high=MAX_DEPTH)
    blend: float = setting(0.3, low=0, high=0.9)

    name = "net"
    decide = decide_lines
    start_genome = forget_lines

    def new_memory(self) -> Record:
        memory = self.search_memory(("met", np.int32, LINES), ("count", np.int64))
        memory.values[:] = np.nan
        return memory


class Lines(Observer):
    """Each row and column, both ways round. One output values edge lines, and one inner lines."""

    name = "lines"
    agent = LineSearcher
    observe = observe_lines

    @property
    def row_names(self) -> tuple[str, ...]:
        return tuple(f"{kind} {number}" for kind in ("row", "column") for number in range(1, 5))

    @property
    def features(self) -> tuple[str, ...]:
        return _FEATURES

    @property
    def outputs(self) -> tuple[str, ...]:
        return "value as an edge line", "value as an inner line"

    @property
    def legend(self) -> str:
        return "a, b, c and d are the ranks in one line: log2 of the tile, or 0 if it is empty."

    @property
    def usage(self) -> str:
        return (
            "It values one line of four cells. For each legal move, slide the tiles and spawn "
            "none. Run the net on the 4 rows and the 4 columns, each both ways round, and add up "
            "the 16 values: the first output for a line along a wall, and the second for the "
            "others. Play the move with the highest sum."
        )
