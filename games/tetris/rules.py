"""The simplified Tetris of the optimisation literature (Bertsekas and Tsitsiklis, 1996).

Each turn deals one of the seven pieces. An action is a rotation and the piece's leftmost column,
and its number is rotation × width + column. The piece falls straight down from above the board.
Full rows vanish, and each scores 1. A placement is legal if the pile then fits the board, or in
the strict game if it fits before they vanish. The game ends when none is legal.
"""

from games.core.bits import count_bits
from games.core.contract import Array, Record
from games.core.rng import random_below
from games.jit.kernel import trusted_kernel
from games.tetris.pieces import BLOCK, KINDS
from games.tetris.vectors import (
    Vector,
    bit_length,
    count,
    is_at_most,
    larger,
    load,
    spread,
    store,
    union,
)


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Start the episode `seed`, on an empty board."""
    store(state.columns, spread(0))
    store(state.newest, spread(0))
    state.rng = seed
    state.lines = state.steps = state.tetrises = state.height_sum = 0
    deal(state, tables, random_below(state, KINDS))


@trusted_kernel
def step(state: Record, tables: Record, action: int) -> bool:
    """Place the piece, and deal the next. Return whether that fits anywhere."""
    block, lane = action // BLOCK, action % BLOCK
    newest = load(tables.columns[state.piece, action]) << state.landing[block, lane]
    columns, rows = load(state.columns) | newest, spread(state.full_rows[block, lane])
    lines = count_bits(state.full_rows[block, lane])
    for _ in range(lines):
        columns, newest = without_lowest(columns, rows), without_lowest(newest, rows)
        rows = without_lowest(rows, rows)
    store(state.columns, columns)
    store(state.newest, newest)
    state.lines += lines
    state.steps += 1
    state.tetrises += lines == 4
    state.height_sum += count_bits(union(columns))
    return deal(state, tables, random_below(state, KINDS))


@trusted_kernel
def without_lowest(cells: Vector, rows: Vector) -> Vector:
    """Return columns after the lowest of some rows has vanished, and all above it has dropped."""
    below = (rows - 1) & ~rows
    return cells & below | cells >> 1 & ~below


@trusted_kernel
def deal(state: Record, tables: Record, piece: int) -> bool:
    """Work out where each placement of a new piece would land. Return whether any is legal."""
    state.piece = piece
    any_fits = spread(0)
    for block in range(tables.blocks[piece]):
        landing, full_rows = spread(0), spread(-1)
        for column in range(tables.width):
            top = bit_length(state.columns[column])
            landing = larger(landing, top - load(tables.bottoms[piece, block, column]))
        for column in range(tables.width):
            full_rows &= state.columns[column] | load(tables.cells[piece, block, column]) << landing
        ceiling = tables.height + count(full_rows) * (1 - tables.is_strict)
        fits = is_at_most(landing + load(tables.heights[piece, block]), ceiling)
        store(state.landing[block], landing)
        store(state.full_rows[block], full_rows)
        store(state.fits[block], fits)
        any_fits |= fits
    return bool(union(any_fits))


@trusted_kernel
def legal(state: Record, tables: Record, out: Array) -> None:
    """Mark the placements that fit."""
    for action in range(min(tables.blocks[state.piece] * BLOCK, len(out))):
        out[action] = state.fits[action // BLOCK, action % BLOCK]


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the episode's stats into `out`, in the order of STATS."""
    out[0] = state.lines
    out[1] = state.steps
    out[2] = state.tetrises
    out[3] = state.height_sum / max(state.steps, 1)
