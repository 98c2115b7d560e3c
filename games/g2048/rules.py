"""The rules of 2048, with the spawns of the 2048-Solver web app (rlorenzo/2048-Solver).

Cells are 0 to 15, row by row. A move slides all tiles to one wall. Equal neighbours merge, starting
at that wall and once a move, and the score grows by each merged tile. A move that changes nothing
is illegal. After each move a 2 or a 4 appears. Play goes on past 2048, until no move is legal.

A spawn takes two draws u from mulberry32. The first picks number ⌊u·n / 2³²⌋ of the n empty cells,
and the second gives a 2 if u / 2³² < 0.9. One generator, seeded with the game's seed, makes both
opening tiles. Each later spawn has a new one, seeded with a hash of the seed and the moves so far.
"""

import functools

import numpy as np

from games.contract import Array, Record, new_record
from games.g2048.board import (
    LINES,
    Board,
    all_lines,
    count_empty,
    differ,
    place,
    rank_at,
    replace_rows,
    rows,
    to_lines,
    transpose,
)
from games.kernel import kernel

ACTIONS = ("up", "right", "down", "left")
UP, RIGHT, DOWN, LEFT = range(4)
STATS = ("score", "steps", "max_tile", "won")
WINNING_TILE = 2048
CHANCE_OF_TWO = 0.9

STATE_FIELDS = [(name, np.int64) for name in ("upper", "lower", "rng", "score", "steps")]
_TABLE_FIELDS = [
    ("slid", np.int32, (LINES, 2)),  # a line's cells after it slides to its start, and to its end
    ("gain", np.int32, LINES),  # the score for sliding a line, which is the same either way
    ("lines", np.int32, LINES),  # every line, those with low ranks first
]
_WORD = 2**32 - 1


@functools.cache
def build_tables() -> Record:
    """Work out the slide of every line."""
    lines, ranks = all_lines()
    slid, gain = _close_gaps(ranks), np.zeros(len(lines), np.int64)
    for cell in range(3):
        merges = (slid[:, cell] == slid[:, cell + 1]) & (slid[:, cell] > 0)
        slid[merges, cell] += 1
        slid[merges, cell + 1] = 0
        gain[merges] += 1 << slid[merges, cell].astype(np.int64)
    slid = _close_gaps(slid)

    tables = new_record(_TABLE_FIELDS)
    bits = 1 << 5 * np.arange(4)
    tables.slid[lines, 0] = slid @ bits
    tables.slid[to_lines(ranks[:, ::-1]), 1] = slid[:, ::-1] @ bits
    tables.gain[lines], tables.lines[:] = gain, lines
    return tables


def _close_gaps(ranks: Array) -> Array:
    return np.take_along_axis(ranks, np.argsort(ranks == 0, axis=1, kind="stable"), axis=1)


@kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    board, generator = spawn((0, 0), seed)
    state.upper, state.lower = spawn(board, generator)[0]
    state.rng, state.score, state.steps = seed, 0, 0


@kernel
def step(state: Record, tables: Record, action: int) -> bool:
    board = board_of(state)
    state.score += gain(board, tables, action)
    state.steps += 1
    state.rng = next_hash(state.rng, action)
    board = spawn(slide(board, tables, action), state.rng)[0]
    state.upper, state.lower = board
    return is_alive(board, tables)


@kernel
def legal(state: Record, tables: Record) -> int:
    board = board_of(state)
    turned, (up, right, down, left) = transpose(board), quick_slides(board, tables)
    vertical = differ(up, turned) << UP | differ(down, turned) << DOWN
    return vertical | differ(right, board) << RIGHT | differ(left, board) << LEFT


@kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    top = 0
    for cell in range(16):
        top = max(top, 1 << rank_at(board_of(state), cell))
    out[0], out[1], out[2], out[3] = state.score, state.steps, top, top >= WINNING_TILE


@kernel
def board_of(state: Record) -> Board:
    return state.upper, state.lower


@kernel
def slide(board: Board, tables: Record, action: int) -> Board:
    """Return the board after a move, before the spawn."""
    side = (action + 1) >> 1 & 1
    return _along(replace_rows(_along(board, action), tables.slid[:, side]), action)


@kernel
def quick_slides(board: Board, tables: Record) -> tuple[Board, Board, Board, Board]:
    """Return the board after each move. After up and down it is left transposed."""
    turned, left, right = transpose(board), tables.slid[:, 0], tables.slid[:, 1]
    up, down = replace_rows(turned, left), replace_rows(turned, right)
    return up, replace_rows(board, right), down, replace_rows(board, left)


@kernel
def _along(board: Board, action: int) -> Board:
    """Transpose for up and down. It takes no branch, since the move cannot be predicted."""
    turned, vertical = transpose(board), (action & 1) - 1
    return board[0] ^ (board[0] ^ turned[0]) & vertical, board[1] ^ (
        board[1] ^ turned[1]
    ) & vertical


@kernel
def gain(board: Board, tables: Record, action: int) -> int:
    """Return what a move adds to the score."""
    total = 0
    for line in rows(_along(board, action)):
        total += tables.gain[line]
    return total


@kernel
def is_alive(board: Board, tables: Record) -> bool:
    return count_empty(board) > 0 or gain(board, tables, UP) + gain(board, tables, LEFT) > 0


@kernel
def next_hash(seed: int, action: int) -> int:
    """Return the seed of the spawn that follows `action`."""
    mixed = (seed * 0x9E3779B1 + action) & _WORD
    return mixed ^ mixed >> 16


@kernel
def spawn(board: Board, generator: int) -> tuple[Board, int]:
    """Return the board with a new tile, and the generator's next state."""
    where, generator = mulberry32(generator)
    which, generator = mulberry32(generator)
    rank = 1 if which < CHANCE_OF_TWO * 2**32 else 2
    return place(board, where * count_empty(board) >> 32, rank), generator


@kernel
def mulberry32(generator: int) -> tuple[int, int]:
    """Return a draw and the next state of Tommy Ettinger's generator."""
    generator = (generator + 0x6D2B79F5) & _WORD
    bits = (generator ^ generator >> 15) * (generator | 1) & _WORD
    bits ^= (bits + ((bits ^ bits >> 7) * (bits | 61) & _WORD)) & _WORD
    return bits ^ bits >> 14, generator
