"""The `lines` observer: a net values each row and column of the board after a slide.

A line's value is worked out once for each genome, and kept. So the net is a table, which
expectimax searches as fast as it does the hand-made heuristic.
"""

import math
from typing import ClassVar, Literal

import numpy as np

from games.core.contract import Agent, Array, Net, Observer, Record
from games.core.settings import setting
from games.g2048.board import LINES, RANKS, Board, ranks_in, rows, transpose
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
from games.jit.kernel import Function, trusted_kernel

_LINES_AT_ONCE = 16
_CUBE_SCALE = 8**3  # rank³ divided by this is (rank / 8)³.
MET_FIELDS = [
    ("met", np.dtype([("line", np.uint32), ("mirror", np.uint32)]), LINES),  # those with a value
    ("count", np.int64),  # how many of those there are
]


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
COUNT = len(_FEATURES)
_MIRRORED = np.concatenate([run[::-1] for run in np.split(range(24), [4, 8, 12, 15, 18, 21])])
_MIRRORED = np.append(_MIRRORED, [24, 25, 26])
"""For each feature of a line's mirror image, the feature of the line that it equals.
The features of cells and of pairs come in reverse, and the last three stay."""


def _cell_table() -> Array:
    """Return the three features of a cell by its rank: float32 (RANKS, 3)."""
    rank = np.arange(RANKS)
    return np.stack([rank / 4 - 1, rank == 0, rank**3 / _CUBE_SCALE], axis=-1).astype(np.float32)


def _pair_table() -> Array:
    """Return the four features of two neighbours by their ranks: float32 (RANKS, RANKS, 4)."""
    one, other = np.indices((RANKS, RANKS))
    are_tiles = (one > 0) & (other > 0)
    gap = abs(one - other)
    climb = abs(other**3 - one**3) / _CUBE_SCALE
    features = [are_tiles & (gap == 0), are_tiles & (gap == 1), are_tiles * gap / 3, climb]
    return np.stack(features, axis=-1).astype(np.float32)


_OF_CELL = _cell_table()
_OF_PAIR = _pair_table()


@trusted_kernel
def describe(line: int, row: Array) -> None:
    """Write the 27 features of a line into `row`, in the order of _FEATURES.

    It multiplies by truth values to be branch-free, on purpose.
    """
    ranks = ranks_in(line)
    pairs = paired_ranks = previous = 0
    for cell, rank in enumerate(ranks):
        for kind in range(3):
            row[4 * kind + cell] = _OF_CELL[rank, kind]
        is_pair = (rank > 0) & (rank == previous)
        pairs += is_pair
        paired_ranks += is_pair * rank
        previous = rank if rank else previous
    rise = fall = 0
    for pair, (one, other) in enumerate((ranks[0:2], ranks[1:3], ranks[2:4])):
        for kind in range(4):
            row[12 + 3 * kind + pair] = _OF_PAIR[one, other, kind]
        climb = other * other * other - one * one * one
        rise += max(climb, 0)
        fall += max(-climb, 0)
    row[24] = min(rise, fall) / _CUBE_SCALE
    row[25] = pairs
    row[26] = paired_ranks / 4


@trusted_kernel
def observe_lines(state: Record, tables: Record, memory: Record, out: Array) -> None:
    """Write the features of the 4 rows and the 4 columns into `out`, shape (8, at least 27)."""
    board = board_of(state)
    for number, line in enumerate(rows(board) + rows(transpose(board))):
        describe(line, out[number])


@trusted_kernel
def describe_both_ways(line: int, row: Array, mirrored: Array) -> None:
    """Write the 27 features of a line into `row`, and those of its mirror image into `mirrored`."""
    describe(line, row)
    for feature in range(COUNT):
        mirrored[feature] = row[_MIRRORED[feature]]


def learner(describe_both: Function, keep: Function) -> Function:
    """Build a kernel that runs the net on new lines, with the inputs from `describe_both`.

    `memory` has MET_FIELDS, and a table `values` with a row for each line, which is NaN while the
    line is unknown. `keep(met, outputs, mirrored, memory)` fills the whole rows of a line and of
    its mirror image, from the net's outputs for the two.
    """

    @trusted_kernel
    def learn(first: int, net: Net, memory: Record) -> None:
        """Value the lines of `memory.met` from `first` on."""
        while first < memory.count:
            count = min(memory.count - first, _LINES_AT_ONCE)
            for index in range(count):
                met = memory.met[np.uint32(first + index)]
                describe_both(met.line, net.inputs[2 * index], net.inputs[2 * index + 1])
            net.forward(2 * count)
            for index in range(count):
                met = memory.met[np.uint32(first + index)]
                keep(met, net.outputs[2 * index], net.outputs[2 * index + 1], memory)
            first += count

    return learn


def slide_valuer(board_value: Function, learn: Function) -> Function:
    """Build a `decide` that values the board after each slide by `board_value(board, table)`.

    Games without look-ahead meet few of all lines, so each is valued when it turns up. So
    `board_value` must be NaN if a line is unknown. It must also be the same for a transposed board.
    """

    @trusted_kernel
    def value_slides(
        state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
    ) -> None:
        slides = quick_slides(board_of(state), tables)
        for action in range(4):
            values[action] = board_value(slides[action], memory.values)
        if not math.isnan(values[0] + values[1] + values[2] + values[3]):
            return
        first = memory.count
        for action in range(4):
            if math.isnan(values[action]):  # Some line has no value yet.
                _list_unknown_in(slides[action], memory)
        learn(first, net, memory)
        for action in range(4):
            if math.isnan(values[action]):
                values[action] = board_value(slides[action], memory.values)

    return value_slides


def decider(describe_both: Function) -> Function:
    """Build the `decide` of a LineSearcher, whose net gets its inputs from `describe_both`."""
    learn = learner(describe_both, _keep_sums)
    value_slides = slide_valuer(line_sum, learn)

    @trusted_kernel
    def decide(
        state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
    ) -> None:
        """Value each legal move by its lines, with a search if `depth` is not 1."""
        if memory.depth == 1:
            value_slides(state, tables, net, params, memory, values)
            return
        board = board_of(state)
        first = memory.count
        lines = tables.lines[missing_lines(board, memory)]
        for index in range(len(lines)):
            _list_if_unknown(lines[index], memory)
        learn(first, net, memory)
        complete(lines, memory)
        search(board, tables, memory, values)

    return decide


@trusted_kernel
def _keep_sums(met: Record, outputs: Array, mirrored: Array, memory: Record) -> None:
    """Give a line and its mirror image the same value: the sum of the net's outputs for both."""
    for kind in (EDGE, INNER):
        value = np.float64(outputs[kind]) + mirrored[kind]
        value = value if math.isfinite(value) else np.float64(0)
        memory.values[met.line, kind] = memory.values[met.mirror, kind] = value


@trusted_kernel
def _list_unknown_in(board: Board, memory: Record) -> None:
    for line in rows(board):
        _list_if_unknown(line, memory)
    for line in rows(transpose(board)):
        _list_if_unknown(line, memory)


@trusted_kernel
def _list_if_unknown(line: int, memory: Record) -> None:
    """Add a line and its mirror image to `memory.met` if it has no value yet, which NaN marks.

    The first entry of both becomes 0 for now, so that neither is listed again.
    """
    if math.isnan(memory.values[np.uint32(line), 0]):
        met = memory.met[np.uint32(memory.count)]
        met.line = line
        met.mirror = mirror(line)
        memory.values[met.line, 0] = memory.values[met.mirror, 0] = 0
        memory.count += 1


@trusted_kernel
def mirror(line: int) -> int:
    """Return the line with the same cells in reverse order."""
    first, second, third, fourth = ranks_in(line)
    return fourth + RANKS * (third + RANKS * (second + RANKS * first))


@trusted_kernel
def forget_values(memory: Record) -> None:
    """Mark the values of every line as unknown, because the next genome is another net."""
    for index in range(memory.count):
        met = memory.met[index]
        for entry in range(memory.values.shape[1]):
            memory.values[met.line, entry] = memory.values[met.mirror, entry] = np.nan
    memory.count = 0


@trusted_kernel
def forget_lines(memory: Record) -> None:
    """Forget the lines' values. The table is then no longer complete for any rank."""
    forget_values(memory)
    memory.ranks = 0


class LineSearcher(Searcher):
    """Plays the line net, with look-ahead if `depth` is above 1.

    Evolution only teaches the net to rank the moves on one board. A plain search would steer for
    the far boards that it overrates, whatever lies on the way. `blend` makes the way count.
    """

    depth: int | Literal["auto"] = setting(1, low=1, high=MAX_DEPTH)
    blend: float = setting(0.3, low=0, high=0.9)

    name = "net"
    decide = decider(describe_both_ways)
    start_genome = forget_lines

    def new_memory(self) -> Record:
        memory = self.search_memory(*MET_FIELDS)
        memory.values[:] = np.nan
        return memory


class Lines(Observer):
    """Each row and column, both ways round. One output values edge lines, and one inner lines."""

    name = "lines"
    agent: ClassVar[type[Agent]] = LineSearcher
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
