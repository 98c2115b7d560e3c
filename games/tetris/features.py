"""The board after each placement, and the nine features of Thiery and Scherrer (2009)."""

from games.core.contract import Array, Net, Record
from games.jit.kernel import trusted_kernel
from games.tetris.pieces import BLOCK, FEATURES
from games.tetris.rules import without_lowest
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

_COUNT = len(FEATURES)
_MOST_DIFFERENCE = 2  # Diversity counts the differences in height up to this.
_WALL_HEIGHT = 100  # It differs too much from any column's.


@trusted_kernel
def _place(state: Record, tables: Record, memory: Record, block: int) -> Vector:
    """Write the boards after a block of placements into `memory.after`, between two walls.

    Return how many of the piece's cells have vanished.
    """
    landing, rows = load(state.landing[block]), load(state.full_rows[block])
    wall, vanished = spread((1 << tables.height) - 1), spread(0)
    store(memory.after[0], wall)
    store(memory.after[tables.width + 1], wall)
    for column in range(tables.width):
        cells = load(tables.cells[state.piece, block, column]) << landing
        store(memory.after[column + 1], without_lowest(state.columns[column] | cells, rows))
        vanished += count(cells & rows)
    rows = without_lowest(rows, rows)
    while union(rows):  # Few placements fill more than one row.
        for column in range(1, tables.width + 1):
            store(memory.after[column], without_lowest(load(memory.after[column]), rows))
        rows = without_lowest(rows, rows)
    return vanished


@trusted_kernel
def _describe(state: Record, tables: Record, memory: Record, block: int) -> None:
    """Write the FEATURES of a block of placements into `memory.features`."""
    eroded = _place(state, tables, memory, block) * count(load(state.full_rows[block]))
    left, cells = load(memory.after[0]), load(memory.after[1])
    across, last_height = count(left ^ cells), spread(_WALL_HEIGHT)
    up = holes = wells = depth = rows_with_holes = differences = spread(0)
    for column in range(tables.width):
        right, height = load(memory.after[column + 2]), bit_length(cells)
        covered = ((1 << height) - 1) ^ cells
        across += count(cells ^ right)
        up += count(cells ^ (cells << 1 | 1))
        holes += count(covered)
        wells += _wells(~cells, left & right)
        depth += count(cells & (cells + 1))  # Adding 1 clears the cells that stand on the floor.
        rows_with_holes |= covered
        kind = height - last_height + _MOST_DIFFERENCE
        differences |= is_at_most(kind, 2 * _MOST_DIFFERENCE) << kind
        left, cells, last_height = cells, right, height
    twice_landing = 2 * load(state.landing[block]) + load(tables.heights[state.piece, block]) - 1
    features = twice_landing, eroded, across, up, holes, wells, depth
    for index, feature in enumerate((*features, count(rows_with_holes), count(differences))):
        store(memory.features[index], feature)
    for lane in range(BLOCK):
        memory.features[0, lane] /= 2


@trusted_kernel
def _wells(empty: Vector, walled: Vector) -> Vector:
    """Return the sum, over the empty cells that are walled in, of 1 plus the empty run below each.

    That run is a cell's row less the row where the run starts. Both are summed a binary digit at a
    time, from the rows that have that digit. Adding a run's lowest bit to it clears the whole run.
    """
    wells, starts, total = empty & walled, empty & ~(empty << 1), spread(0)
    for rows in (0xFFFF0000, 0xFF00FF00, 0xF0F0F0F0, 0xCCCCCCCC, 0xAAAAAAAA):
        total = 2 * total + count(wells & rows) - count(wells & ~(empty + (starts & rows)))
    return total + count(wells)


@trusted_kernel
def observe_thiery(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the nine features of each legal placement."""
    for block in range(tables.blocks[state.piece]):
        _describe(state, tables, memory, block)
        _copy_out(state, memory, block, _COUNT, rows)


@trusted_kernel
def weigh_features(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    """Value each legal placement. `params` has the weight of each feature."""
    for block in range(tables.blocks[state.piece]):
        _describe(state, tables, memory, block)
        for lane in range(BLOCK):
            if state.fits[block, lane]:
                value = 0.0
                for feature in range(_COUNT):
                    value += params[feature] * memory.features[feature, lane]
                values[block * BLOCK + lane] = value


@trusted_kernel
def observe_bertsekas(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the heights, their differences, the greatest, and the holes of each legal placement."""
    width = tables.width
    for block in range(tables.blocks[state.piece]):
        _place(state, tables, memory, block)
        last = greatest = holes = spread(0)
        for column in range(width):
            cells = load(memory.after[column + 1])
            height = bit_length(cells)
            store(memory.features[column], height)
            if column:
                store(memory.features[width + column - 1], larger(height - last, last - height))
            last, greatest, holes = height, larger(greatest, height), holes + height - count(cells)
        store(memory.features[2 * width - 1], greatest)
        store(memory.features[2 * width], holes)
        _copy_out(state, memory, block, 2 * width + 1, rows)


@trusted_kernel
def _copy_out(state: Record, memory: Record, block: int, features: int, rows: Array) -> None:
    for lane in range(BLOCK):
        if state.fits[block, lane]:
            for feature in range(features):
                rows[block * BLOCK + lane, feature] = memory.features[feature, lane]


@trusted_kernel
def observe_grid(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the board after each legal placement, with its top row first."""
    width, height = tables.width, tables.height
    for block in range(tables.blocks[state.piece]):
        _place(state, tables, memory, block)
        for lane in range(BLOCK):
            if state.fits[block, lane]:
                for row in range(height):
                    for column in range(width):
                        cell = memory.after[column + 1, lane] >> (height - 1 - row) & 1
                        rows[block * BLOCK + lane, row * width + column] = cell
