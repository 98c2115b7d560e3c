"""The maze as the kernels see it: numbered tiles, and the distances between them."""

import functools

import numpy as np

from games.contract import Array, Record, new_record
from games.kernel import kernel
from games.pacman import levels
from games.pacman.maze import MAX_TILES, Maze

UP, RIGHT, DOWN, LEFT = range(4)
NOTHING, DOT, ENERGIZER = range(3)
FAR = 9999
"""The distance to what cannot be reached, or does not exist."""

_FIELDS = [
    *((name, np.int64) for name in ("width", "tiles", "pellets", "start", "door", "fruit")),
    ("last_level", np.int64),
    ("padded_tiles", np.int64),  # rounded up, so that a loop over them ends with a whole vector
    ("noise", np.int64),  # a draw below this makes a ghost turn at random
    ("levels", np.dtype(levels.FIELDS, align=True), levels.LAST_CHANGE),
    ("corners", np.int16, (4, 2)),
    ("column", np.int16, MAX_TILES),
    ("row", np.int16, MAX_TILES),
    ("next", np.uint16, (MAX_TILES, 4)),  # the neighbour in each direction; at a wall, the tile
    ("exits", np.uint8, MAX_TILES),  # a bit for each direction without a wall
    ("onward", np.uint8, (MAX_TILES, 4)),  # by heading: the exits but back, unless that is the only
    ("neighbours", np.uint16, (MAX_TILES, 4)),  # those behind its exits come first
    ("degree", np.uint8, MAX_TILES),  # how many exits
    ("is_tunnel", np.uint8, MAX_TILES),
    ("food", np.uint8, MAX_TILES),
    ("distance", np.int16, (MAX_TILES, MAX_TILES)),
    ("ahead", np.int16, (MAX_TILES, 4, MAX_TILES)),  # from a tile and heading, without reversing
]


@functools.lru_cache(maxsize=4)
def build_tables(maze: Maze, last_level: int, ghost_noise: float) -> Record:
    """Work out all that never changes in a game."""
    tables, cells = new_record(_FIELDS), maze.tiles
    numbers, count = {cell: number for number, cell in enumerate(cells)}, len(cells)
    tables.width, tables.tiles, tables.pellets = maze.width, count, len(maze.find(".o"))
    tables.start, tables.door, tables.fruit = (
        numbers[found[0]] if (found := maze.find(sign)) else -1 for sign in "PGF"
    )
    tables.last_level, tables.noise = last_level, round(ghost_noise * 2**32)
    tables.padded_tiles = count + -count % 64
    tables.levels[:] = levels.build_levels()
    right, bottom = maze.width - 1, maze.height
    tables.corners[:] = (right - 2, -3), (2, -3), (right, bottom), (0, bottom)
    for tile, cell in enumerate(cells):
        targets = [maze.neighbour(cell, direction) for direction in range(4)]
        exits = sum(1 << direction for direction in range(4) if targets[direction])
        tables.column[tile], tables.row[tile] = cell
        tables.next[tile] = [numbers[target or cell] for target in targets]
        tables.neighbours[tile] = sorted(tables.next[tile], key=lambda other: other == tile)
        tables.exits[tile], tables.degree[tile] = exits, exits.bit_count()
        tables.onward[tile] = [exits & ~(1 << (heading ^ 2)) or exits for heading in range(4)]
        tables.is_tunnel[tile] = maze.sign(cell) == "="
        tables.food[tile] = {".": DOT, "o": ENERGIZER}.get(maze.sign(cell), NOTHING)
    _measure_distances(tables, np.zeros(4 * count + 1, np.int64), np.zeros(4 * count, np.int64))
    return tables


@kernel
def _measure_distances(tables: Record, queue: Array, steps: Array) -> None:
    """Search breadth-first from each tile and heading. A place is 4 × tile + heading."""
    for source in range(4 * tables.tiles):
        ahead = tables.ahead[source >> 2, source & 3]
        ahead[:], steps[:] = FAR, -1
        queue[0], steps[source], taken, count = source, 0, 0, 1
        while taken < count:
            place, taken = queue[taken], taken + 1
            tile = place >> 2
            ahead[tile] = min(ahead[tile], steps[place])
            for direction in range(4):
                onward = 4 * tables.next[tile, direction] + direction
                if tables.onward[tile, place & 3] >> direction & 1 and steps[onward] < 0:
                    queue[count], steps[onward], count = onward, steps[place] + 1, count + 1
    for tile in range(tables.tiles):  # Some heading allows the first step of a shortest path.
        for target in range(tables.tiles):
            tables.distance[tile, target] = min(
                tables.ahead[tile, UP, target], tables.ahead[tile, DOWN, target]
            )
