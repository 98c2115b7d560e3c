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

from games.core.contract import Array, Record, new_record
from games.g2048.board import (
    CELL_BITS,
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
from games.jit.kernel import trusted_kernel

ACTIONS = ("up", "right", "down", "left")
UP, RIGHT, DOWN, LEFT = range(4)
STATS = ("score", "steps", "max_tile", "won")
WINNING_TILE = 2048
CHANCE_OF_TWO = 0.9

STATE_FIELDS = [
    ("upper", np.int64),  # the first two rows of the board
    ("lower", np.int64),  # the last two
    ("rng", np.int64),  # the hash of the seed and the moves so far
    ("score", np.int64),
    ("steps", np.int64),
]
_TABLE_FIELDS = [
    ("slid", np.int32, (LINES, 2)),  # a line's cells after it slides to its start, and to its end
    ("gain", np.int32, LINES),  # the score for sliding a line, which is the same either way
    ("lines", np.int32, LINES),  # every line, those with low ranks first
]
_TO_START, _TO_END = 0, 1  # The columns of `slid`.
_WORD = 2**32 - 1  # A mask for 32 bits.


@functools.cache
def build_tables() -> Record:
    """Return the record of _TABLE_FIELDS, with the slide and the score of every line."""
    lines, ranks = all_lines()
    slid = _close_gaps(ranks)
    gain = np.zeros(len(lines), np.int64)
    for cell in range(3):
        merges = (slid[:, cell] == slid[:, cell + 1]) & (slid[:, cell] > 0)
        slid[merges, cell] += 1
        slid[merges, cell + 1] = 0
        gain[merges] += 1 << slid[merges, cell].astype(np.int64)
    slid = _close_gaps(slid)

    tables = new_record(_TABLE_FIELDS)
    cell_weights = 1 << (CELL_BITS * np.arange(4))
    tables.slid[lines, _TO_START] = slid @ cell_weights
    # A slide to the end is the mirror image of a slide to the start.
    mirrored_lines = to_lines(ranks[:, ::-1])
    tables.slid[mirrored_lines, _TO_END] = slid[:, ::-1] @ cell_weights
    tables.gain[lines] = gain
    tables.lines[:] = lines
    return tables


def _close_gaps(ranks: Array) -> Array:
    """Return `ranks`, shape (lines, 4), with the empty cells of each line moved to its end."""
    return np.take_along_axis(ranks, np.argsort(ranks == 0, axis=1, kind="stable"), axis=1)


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Start the episode `seed`, with two tiles on an empty board."""
    board, generator = spawn((0, 0), seed)
    state.upper, state.lower = spawn(board, generator)[0]
    state.rng = seed
    state.score = 0
    state.steps = 0


@trusted_kernel
def step(state: Record, tables: Record, action: int) -> bool:
    """Play a legal move and its spawn, and return whether the game goes on."""
    board = board_of(state)
    state.score += gain(board, tables, action)
    state.steps += 1
    state.rng = next_hash(state.rng, action)
    board = spawn(slide(board, tables, action), state.rng)[0]
    state.upper, state.lower = board
    return is_alive(board, tables)


@trusted_kernel
def legal(state: Record, tables: Record) -> int:
    """Return as bits the moves that change the board."""
    board = board_of(state)
    transposed = transpose(board)
    up, right, down, left = quick_slides(board, tables)
    vertical = (differ(up, transposed) << UP) | (differ(down, transposed) << DOWN)
    return vertical | (differ(right, board) << RIGHT) | (differ(left, board) << LEFT)


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the episode's stats into `out`, in the order of STATS."""
    top = 0
    for cell in range(16):
        top = max(top, 1 << rank_at(board_of(state), cell))
    out[0] = state.score
    out[1] = state.steps
    out[2] = top
    out[3] = top >= WINNING_TILE


@trusted_kernel
def board_of(state: Record) -> Board:
    """Return the board of a state."""
    return state.upper, state.lower


@trusted_kernel
def slide(board: Board, tables: Record, action: int) -> Board:
    """Return the board after a move, before the spawn."""
    side = ((action + 1) >> 1) & 1  # _TO_END for right and down, and _TO_START for up and left.
    slid = replace_rows(_along(board, action), tables.slid[:, side])
    return _along(slid, action)


@trusted_kernel
def quick_slides(board: Board, tables: Record) -> tuple[Board, Board, Board, Board]:
    """Return the board after up, right, down and left, before the spawn.

    To save time, the boards for up and down are returned transposed.
    """
    transposed = transpose(board)
    to_start, to_end = tables.slid[:, _TO_START], tables.slid[:, _TO_END]
    up = replace_rows(transposed, to_start)
    down = replace_rows(transposed, to_end)
    right = replace_rows(board, to_end)
    left = replace_rows(board, to_start)
    return up, right, down, left


@trusted_kernel
def _along(board: Board, action: int) -> Board:
    """Return the board transposed for up and down, and as it is for right and left.

    It is branch-free on purpose, since the processor cannot predict the move.
    """
    transposed = transpose(board)
    vertical = (action & 1) - 1  # All bits are set for up and down, and none for the others.
    upper = board[0] ^ ((board[0] ^ transposed[0]) & vertical)
    lower = board[1] ^ ((board[1] ^ transposed[1]) & vertical)
    return upper, lower


@trusted_kernel
def gain(board: Board, tables: Record, action: int) -> int:
    """Return what a move adds to the score."""
    total = 0
    for line in rows(_along(board, action)):
        total += tables.gain[line]
    return total


@trusted_kernel
def is_alive(board: Board, tables: Record) -> bool:
    """Return whether some move is legal: a cell is empty, or two tiles can merge."""
    return count_empty(board) > 0 or gain(board, tables, UP) + gain(board, tables, LEFT) > 0


@trusted_kernel
def next_hash(seed: int, action: int) -> int:
    """Return the seed of the spawn that follows `action`."""
    mixed = (seed * 0x9E3779B1 + action) & _WORD
    return mixed ^ (mixed >> 16)


@trusted_kernel
def spawn(board: Board, generator: int) -> tuple[Board, int]:
    """Return the board with a new tile, and the generator's next state."""
    where, generator = mulberry32(generator)
    which, generator = mulberry32(generator)
    rank = 1 if which < CHANCE_OF_TWO * 2**32 else 2
    number = (where * count_empty(board)) >> 32
    return place(board, number, rank), generator


@trusted_kernel
def mulberry32(generator: int) -> tuple[int, int]:
    """Return a draw and the next state of Tommy Ettinger's generator."""
    generator = (generator + 0x6D2B79F5) & _WORD
    bits = ((generator ^ (generator >> 15)) * (generator | 1)) & _WORD
    product = ((bits ^ (bits >> 7)) * (bits | 61)) & _WORD
    bits ^= (bits + product) & _WORD
    return bits ^ (bits >> 14), generator
