"""The `patterns` observer: `lines`, with more features, most of which compare a line's tiles.

A net meets large tiles seldom. A comparison is the same for tiles of any size, so what the net
learns from small tiles holds for large ones.
"""

from typing import ClassVar

from games.core.contract import Agent, Array, Record
from games.g2048 import lines
from games.g2048.board import ranks_in, rows, transpose
from games.g2048.lines import (
    Lines,
    LineSearcher,
    decider,
    describe,
    describe_both_ways,
    mirror,
)
from games.g2048.rules import board_of
from games.jit.kernel import trusted_kernel

Ranks = tuple[int, int, int, int]


def _feature_names() -> tuple[str, ...]:
    """Return the meaning of each feature that `describe_patterns` writes, in order."""
    names = []
    for x in "abcd":
        names += [f"{x} = 1 (the tile 2)", f"{x} = 2 (the tile 4)"]
    for x, y in ("ab", "bc", "cd"):
        names += [
            f"{x} and {y} are tiles, and {how}"
            for how in (f"{x} > {y}", f"{x} < {y}", f"{x} = {y} + 1", f"{x} = {y} + 2")
        ]
    for x, y in ("pq", "qr", "rs"):
        names += [f"{x} and {y} are tiles, and {how}" for how in (f"{x} = {y}", f"{x} = {y} + 1")]
        names += [f"({y} - {x}) / 3, or 0 if that is negative"]
    names += [
        "a and c are equal tiles",
        "b and d are equal tiles",
        "a slide towards a changes nothing",
        "a slide towards d changes nothing",
        "p ≥ q ≥ r ≥ s",
        "q is below both p and r",
        "r is below both q and s",
        "a pair of p, q, r and s merges into the rank of its neighbour",
    ]
    return tuple(names)


_FEATURES = _feature_names()
_OF_CELLS, _OF_PAIRS, _OF_PACKED_PAIRS, _OF_LINE = 0, 8, 20, 29
"""Where each group of features begins."""


@trusted_kernel
def describe_patterns(line: int, out: Array) -> None:
    """Write the 37 _FEATURES of a line into `out`. It uses `&` and `|` to be branch-free."""
    ranks = ranks_in(line)
    packed = _without_gaps(ranks)
    for cell in range(4):
        out[_OF_CELLS + 2 * cell] = ranks[cell] == 1
        out[_OF_CELLS + 2 * cell + 1] = ranks[cell] == 2
    for pair in range(3):
        one, other = ranks[pair], ranks[pair + 1]
        are_tiles = (one > 0) & (other > 0)
        first = _OF_PAIRS + 4 * pair
        out[first] = are_tiles & (one > other)
        out[first + 1] = are_tiles & (one < other)
        out[first + 2] = are_tiles & (one == other + 1)
        out[first + 3] = are_tiles & (one == other + 2)

        one, other = packed[pair], packed[pair + 1]
        first = _OF_PACKED_PAIRS + 3 * pair
        out[first] = (other > 0) & (one == other)
        out[first + 1] = (other > 0) & (one == other + 1)
        out[first + 2] = max(other - one, 0) / 3

    a, b, c, d = ranks
    p, q, r, s = packed
    first_pair, middle_pair, last_pair = (q > 0) & (p == q), (r > 0) & (q == r), (s > 0) & (r == s)
    cannot_merge = not (first_pair | middle_pair | last_pair)
    out[_OF_LINE] = (a > 0) & (a == c)
    out[_OF_LINE + 1] = (b > 0) & (b == d)
    out[_OF_LINE + 2] = cannot_merge & _gaps_come_last(a, b, c, d)
    out[_OF_LINE + 3] = cannot_merge & _gaps_come_last(d, c, b, a)
    out[_OF_LINE + 4] = (p >= q) & (q >= r) & (r >= s)
    out[_OF_LINE + 5] = (q < p) & (q < r)
    out[_OF_LINE + 6] = (r < q) & (r < s)
    out[_OF_LINE + 7] = (
        (first_pair & (r == q + 1))
        | (middle_pair & ((p == q + 1) | (s == r + 1)))
        | (last_pair & (q == r + 1))
    )


@trusted_kernel
def _without_gaps(ranks: Ranks) -> Ranks:
    """Return the ranks with the empty cells moved to the end."""
    p = q = r = s = 0
    for cell in range(3, -1, -1):
        if ranks[cell]:
            p, q, r, s = ranks[cell], p, q, r
    return p, q, r, s


@trusted_kernel
def _gaps_come_last(a: int, b: int, c: int, d: int) -> bool:
    return ((a > 0) >= (b > 0)) & ((b > 0) >= (c > 0)) & ((c > 0) >= (d > 0))


@trusted_kernel
def describe_patterns_both_ways(line: int, row: Array, mirrored: Array) -> None:
    """Write the 64 features of a line into `row`, and those of its mirror image into `mirrored`."""
    describe_both_ways(line, row, mirrored)
    describe_patterns(line, row[lines.COUNT :])
    describe_patterns(mirror(line), mirrored[lines.COUNT :])


@trusted_kernel
def observe_patterns(state: Record, tables: Record, memory: Record, out: Array) -> None:
    """Write the features of the 4 rows and the 4 columns into `out`, shape (8, at least 64)."""
    board = board_of(state)
    for number, line in enumerate(rows(board) + rows(transpose(board))):
        describe(line, out[number])
        describe_patterns(line, out[number, lines.COUNT :])


class PatternSearcher(LineSearcher):
    """Plays a line net that is given the features of `Patterns`."""

    name = "net"
    decide = decider(describe_patterns_both_ways)


class Patterns(Lines):
    """The features of `Lines`, and the order, chains and valleys of the tiles in each line."""

    name = "patterns"
    agent: ClassVar[type[Agent]] = PatternSearcher
    observe = observe_patterns

    @property
    def features(self) -> tuple[str, ...]:
        return super().features + _FEATURES

    @property
    def legend(self) -> str:
        return f"{super().legend} p, q, r and s are those ranks, with the empty cells last."
