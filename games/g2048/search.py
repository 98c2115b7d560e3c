"""Expectimax over any value that is a sum over a board's rows and columns.

An agent keeps the value of each line in `memory.values`, once as an edge line and once as an inner
one. Before `search`, it fills in the lines from `missing_lines` and calls `complete`.
"""

from typing import Literal

import numpy as np

from games.core.contract import Agent, Array, Record, new_record
from games.core.settings import setting
from games.g2048.board import (
    LINES,
    PLACE_VALUES,
    RANKS,
    Board,
    count_empty,
    differ,
    empty_cells,
    rank_at,
    ranks_in,
    rows,
    transpose,
)
from games.g2048.rules import CHANCE_OF_TWO, is_alive, quick_slides, slide
from games.jit.kernel import trusted_kernel

EDGE, INNER = 0, 1
MAX_DEPTH = 12
_AUTO = 0  # How `memory.depth` holds "auto".
_SPAWNS = ((1, CHANCE_OF_TWO), (2, 1 - CHANCE_OF_TWO))  # The rank and the chance of each.
_SLOT_BITS = 15
_HASH_FACTOR = 0x2545F4914F6CDD1D
# A slot of the transposition table. `tag` tells which search wrote it, and how many plies deep.
_SEEN = np.dtype([("upper", "i8"), ("lower", "i8"), ("tag", "i8"), ("value", "f8")])
_FIELDS = [
    ("values", np.float64, (LINES, 2)),
    ("spawn_effects", np.float64, (LINES, 2)),  # a spawn's mean effect, summed over empty cells
    ("seen", _SEEN, 1 << _SLOT_BITS),  # the transposition table
    ("lowest", np.float64, RANKS),  # the lowest value of a line with no higher rank than this
    ("highest", np.float64, RANKS),
    ("ranks", np.int64),  # lines are complete if all their ranks are below this
    ("depth", np.int64),
    ("cutoff", np.float64),
    ("blend", np.float64),
    ("dead", np.float64),  # the value of a board on which the game is over
    ("searches", np.int64),  # how many were begun
    ("slides", np.int64),  # how many were tried, for benchmarks
]


class Searcher(Agent):
    """The settings and the memory of the search.

    `depth` counts plies: a move is one, and a spawn is one. `auto` is 8 with at most 3 empty cells,
    7 with at most 6, and else 6. A board less likely than `cutoff` is valued as it stands.
    Where a further move is searched, a board keeps the share `blend` of its own value.
    """

    depth: int | Literal["auto"] = setting("auto", low=1, high=MAX_DEPTH)
    cutoff: float = setting(0.0, low=0, high=1)
    blend: float = setting(0.0, low=0, high=0.9)

    def search_memory(self, *fields: tuple[object, ...]) -> Record:
        """Return the memory of the search, with the agent's own `fields` added."""
        memory = new_record([*_FIELDS, *fields])
        memory.depth = _AUTO if self.depth == "auto" else self.depth
        memory.cutoff = self.cutoff
        memory.blend = self.blend
        return memory


@trusted_kernel
def missing_lines(board: Board, memory: Record) -> slice:
    """Return the slice of `tables.lines` that a search could meet, and that is not complete."""
    return slice(memory.ranks**4, _reachable_ranks(board, memory) ** 4)


@trusted_kernel
def complete(lines: Array, memory: Record) -> None:
    """Work out the spawn effects of the `missing_lines`, and the bounds on their values.

    Their values must be in `memory.values` already. Afterwards the lines count as complete.
    """
    values = memory.values
    lowest = memory.lowest[memory.ranks - 1] if memory.ranks else np.inf
    highest = memory.highest[memory.ranks - 1] if memory.ranks else -np.inf
    done = memory.ranks**4
    for line in lines:
        for kind in (EDGE, INNER):
            effect = 0.0
            for held, unit in zip(ranks_in(line), PLACE_VALUES):  # noqa: B905 (Numba has no strict)
                if held == 0:
                    for rank, chance in _SPAWNS:
                        effect += chance * (values[line + rank * unit, kind] - values[line, kind])
            memory.spawn_effects[line, kind] = effect
            lowest = min(lowest, values[line, kind])
            highest = max(highest, values[line, kind])
        done += 1
        if done == (memory.ranks + 1) ** 4:  # That was the last line with this highest rank.
            memory.lowest[memory.ranks] = lowest
            memory.highest[memory.ranks] = highest
            memory.ranks += 1


@trusted_kernel
def search(board: Board, tables: Record, memory: Record, values: Array) -> None:
    """Write the expectimax value of each legal move into `values`, shape (4,)."""
    memory.dead = _dead_value(board, memory)
    memory.searches += 1
    memory.slides += 4
    plies = _depth(board, memory) - 1
    likelihood = np.float64(1)
    for action in range(4):
        slid = slide(board, tables, action)
        if differ(slid, board):
            values[action] = _expect(slid, plies, likelihood, tables, memory)


@trusted_kernel
def line_sum(board: Board, table: Array) -> float:
    """Return the sum of `table`, shape (LINES, 2), over the 4 rows and the 4 columns."""
    return _row_sum(board, table) + _row_sum(transpose(board), table)


@trusted_kernel
def _row_sum(board: Board, table: Array) -> float:
    first, second, third, fourth = rows(board)
    edges = table[first, EDGE] + table[fourth, EDGE]
    return float(edges + (table[second, INNER] + table[third, INNER]))


@trusted_kernel
def _expect(board: Board, plies: int, likelihood: float, tables: Record, memory: Record) -> float:
    """Return the mean value over the spawns on a board that has just slid, `plies` deep."""
    if plies == 0 or likelihood < memory.cutoff:
        return line_sum(board, memory.values)
    if plies == 1:
        return _expect_spawn(board, tables, memory)
    seen = memory.seen[_slot(board)]
    tag = memory.searches * MAX_DEPTH + plies
    if seen.tag == tag and not differ(board, (seen.upper, seen.lower)):
        return float(seen.value)

    total = 0.0
    empty = count_empty(board)
    upper, lower = empty_cells(board[0]), empty_cells(board[1])
    for _ in range(empty):
        # Take the next empty cell, as a board with rank 1 in it. `x & -x` is the lowest bit of x.
        cell = (upper & -upper, 0 if upper else lower & -lower)
        upper, lower = upper ^ cell[0], lower ^ cell[1]
        for rank, chance in _SPAWNS:
            spawned = (board[0] | (cell[0] * rank), board[1] | (cell[1] * rank))
            best = memory.dead
            if plies == 2:
                best = _best_slide(spawned, tables, memory)
            else:
                onward = likelihood * chance / empty
                for action in range(4):
                    slid = slide(spawned, tables, action)
                    if differ(slid, spawned):
                        best = max(best, _expect(slid, plies - 2, onward, tables, memory))
            total += chance * best
    memory.slides += 8 * empty  # Each cell has two spawns, with four moves after each.
    value = (1 - memory.blend) * total / empty + memory.blend * line_sum(board, memory.values)
    seen.upper, seen.lower = board
    seen.tag = tag
    seen.value = value
    return float(value)


@trusted_kernel
def _expect_spawn(board: Board, tables: Record, memory: Record) -> float:
    """Return the mean value over the spawns, where the spawn is the last ply.

    A spawn changes only one row and one column, so `spawn_effects` can give its mean effect.
    """
    empty = count_empty(board)
    if empty > 1:  # Then no spawn is fatal.
        return line_sum(board, memory.values) + line_sum(board, memory.spawn_effects) / empty
    total = 0.0
    for rank, chance in _SPAWNS:
        full = (board[0] | empty_cells(board[0]) * rank, board[1] | empty_cells(board[1]) * rank)
        total += chance * (line_sum(full, memory.values) if is_alive(full, tables) else memory.dead)
    return total


@trusted_kernel
def _best_slide(board: Board, tables: Record, memory: Record) -> float:
    """Return the value of the best move, where the move is the last ply.

    The boards for up and down stay transposed, which does not change their value.
    """
    transposed = transpose(board)
    up, right, down, left = quick_slides(board, tables)
    best = _better(memory.dead, up, transposed, memory)
    best = _better(best, right, board, memory)
    best = _better(best, down, transposed, memory)
    return _better(best, left, board, memory)


@trusted_kernel
def _better(best: float, slid: Board, before: Board, memory: Record) -> float:
    """Return the value of `slid` if that move is legal and beats `best`, and otherwise `best`.

    It uses `&` for `and` to be branch-free, on purpose.
    """
    value = line_sum(slid, memory.values)
    return value if differ(slid, before) & (value > best) else best


@trusted_kernel
def _dead_value(board: Board, memory: Record) -> float:
    """Return a value below every live board's, even once the best boards are blended into it."""
    top = _reachable_ranks(board, memory) - 1
    floor, ceiling = 8 * memory.lowest[top], 8 * memory.highest[top]  # A board has 8 lines.
    # The share of a value at the last ply that is left after all the blending above it.
    kept = (1 - memory.blend) ** ((_depth(board, memory) - 1) // 2)
    return float(ceiling - (ceiling - floor + 1 + 1e-6 * abs(floor)) / kept)


@trusted_kernel
def _slot(board: Board) -> int:
    """Return a board's index in the transposition table: the top bits of its hash."""
    mixed = ((board[0] * _HASH_FACTOR) ^ board[1]) * _HASH_FACTOR
    return (mixed >> (64 - _SLOT_BITS)) & ((1 << _SLOT_BITS) - 1)


@trusted_kernel
def _depth(board: Board, memory: Record) -> int:
    """Return how many plies to search from this board."""
    if memory.depth != _AUTO:
        return int(memory.depth)
    empty = count_empty(board)
    if empty <= 3:
        return 8
    if empty <= 6:
        return 7
    return 6


@trusted_kernel
def _reachable_ranks(board: Board, memory: Record) -> int:
    """Return how many ranks a search could meet: no tile can outgrow the sum of all."""
    total = 4 * (_depth(board, memory) // 2)  # Every second ply is a spawn, of at most 4.
    for cell in range(16):
        total += (1 << rank_at(board, cell)) & ~1  # The mask makes an empty cell count as 0.
    ranks = 3  # An empty cell, a 2 and a 4 are always possible.
    while ranks < RANKS and total >> ranks:
        ranks += 1
    return ranks
