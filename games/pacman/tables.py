"""The maze as the kernels see it: numbered tiles, and the distances between them."""

import functools
import math

import numpy as np

from games.core.contract import Array, Record, copy_record, new_record
from games.jit.kernel import trusted_kernel
from games.pacman import levels
from games.pacman.maze import MAX_TILES, Maze

UP, RIGHT, DOWN, LEFT = range(4)
NOTHING, DOT, ENERGIZER = range(3)
FAR = 9999
"""The distance to what cannot be reached, or does not exist."""

_FOOD_OF_SIGN = {".": DOT, "o": ENERGIZER}
_VECTOR_TILES = 64
_ROW = MAX_TILES + 32  # With a power of 2, all rows would compete for one part of the cache.
_FORK = np.dtype(
    [
        ("places", np.uint16, 3),  # where the exits lead, but for the one back
        ("count", np.uint8),  # how many of those there are
        ("is_junction", np.uint8),
    ]
)
_FIELDS = [
    ("distance", np.int16, (MAX_TILES, _ROW)),
    ("ahead", np.int16, (MAX_TILES, 4, _ROW)),  # from a tile and heading, without reversing
    ("width", np.int64),
    ("tiles", np.int64),  # how many there are
    ("pellets", np.int64),  # how many dots and energizers a level begins with
    ("start", np.int64),  # Pac-Man's first tile
    ("door", np.int64),  # the tile on which ghosts leave their house
    ("fruit", np.int64),  # the fruit's tile, or −1
    ("last_level", np.int64),
    ("padded_tiles", np.int64),  # rounded up, so that a loop over them ends with a whole vector
    ("noise", np.int64),  # a draw below this makes a ghost turn at random
    ("levels", np.dtype(levels.FIELDS, align=True), levels.LAST_CHANGE),
    ("corners", np.int16, (4, 2)),  # the (column, row) that each ghost scatters to
    ("column", np.int16, MAX_TILES),
    ("row", np.int16, MAX_TILES),
    ("next", np.uint16, (MAX_TILES, 4)),  # the neighbour in each direction; at a wall, the tile
    ("exits", np.uint8, MAX_TILES),  # a bit for each direction without a wall
    ("onward", np.uint8, (MAX_TILES, 4)),  # by heading: the exits, but back only in a dead end
    ("ways", np.uint8, (MAX_TILES, 4)),  # the four directions, those with a wall last
    ("forks", _FORK, 4 * MAX_TILES),  # by place, which is 4 × tile + heading
    ("energizers", np.uint16, MAX_TILES),  # their tiles
    ("energizer_count", np.int64),
    ("degree", np.uint8, MAX_TILES),  # how many exits
    ("is_tunnel", np.uint8, MAX_TILES),
    ("food", np.uint8, MAX_TILES),
]


@functools.lru_cache(maxsize=4)
def build_tables(maze: Maze, last_level: int, ghost_noise: float) -> Record:
    """Return the record of _FIELDS, which holds all that never changes in a game."""
    tables = copy_record(_tables_of_maze(maze))
    tables.last_level = last_level
    tables.noise = round(ghost_noise * 2**32)
    return tables


@functools.lru_cache(maxsize=4)
def _tables_of_maze(maze: Maze) -> Record:
    numbers = {cell: tile for tile, cell in enumerate(maze.tiles)}
    count = len(numbers)

    def tile_marked(sign: str) -> int:
        cells = maze.find(sign)
        return numbers[cells[0]] if cells else -1

    tables = new_record(_FIELDS)
    tables.width = maze.width
    tables.tiles = count
    tables.pellets = len(maze.find(".o"))
    tables.start = tile_marked("P")
    tables.door = tile_marked("G")
    tables.fruit = tile_marked("F")
    tables.padded_tiles = math.ceil(count / _VECTOR_TILES) * _VECTOR_TILES
    tables.levels[:] = levels.build_levels()
    right, bottom = maze.width - 1, maze.height
    tables.corners[:] = (right - 2, -3), (2, -3), (right, bottom), (0, bottom)
    for cell, tile in numbers.items():
        targets = [maze.neighbour(cell, direction) for direction in range(4)]
        exits = sum(1 << direction for direction in range(4) if targets[direction])
        tables.column[tile], tables.row[tile] = cell
        tables.next[tile] = [numbers[target or cell] for target in targets]
        ways = [way for way in range(4) if targets[way]]
        tables.ways[tile] = ways + [way for way in range(4) if not targets[way]]
        tables.exits[tile] = exits
        tables.degree[tile] = exits.bit_count()
        for heading in range(4):
            back = 1 << (heading ^ 2)
            tables.onward[tile, heading] = (exits & ~back) or exits
            places = [4 * tables.next[tile, way] + way for way in ways if way != heading ^ 2][:3]
            fork = tables.forks[4 * tile + heading]
            fork["places"][: len(places)] = places
            fork["count"] = len(places)
            fork["is_junction"] = len(ways) > 2
        tables.is_tunnel[tile] = maze.sign(cell) == "="
        tables.food[tile] = _FOOD_OF_SIGN.get(maze.sign(cell), NOTHING)
    energizers = np.flatnonzero(tables.food == ENERGIZER)
    tables.energizers[: len(energizers)] = energizers
    tables.energizer_count = len(energizers)
    queue = np.zeros(4 * count + 1, np.int64)
    steps = np.zeros(4 * count, np.int64)
    _measure_distances(tables, queue, steps)
    return tables


@trusted_kernel
def _measure_distances(tables: Record, queue: Array, steps: Array) -> None:
    """Fill `ahead` and `distance`, by a breadth-first search from each tile and heading.

    The search runs over places, and a place is 4 × tile + heading. `queue` and `steps` are scratch
    space, with room for every place.
    """
    for source in range(4 * tables.tiles):
        ahead = tables.ahead[source >> 2, source & 3]
        ahead[:] = FAR
        steps[:] = -1
        steps[source] = 0
        queue[0] = source
        count = 1
        taken = 0
        while taken < count:
            place = queue[taken]
            taken += 1
            tile, heading = place >> 2, place & 3
            ahead[tile] = min(ahead[tile], steps[place])
            for direction in range(4):
                onward = 4 * tables.next[tile, direction] + direction
                is_allowed = (tables.onward[tile, heading] >> direction) & 1
                if is_allowed and steps[onward] < 0:
                    steps[onward] = steps[place] + 1
                    queue[count] = onward
                    count += 1
    # Between them, the headings up and down allow every first step, and so a shortest path.
    for tile in range(tables.tiles):
        for target in range(tables.tiles):
            tables.distance[tile, target] = min(
                tables.ahead[tile, UP, target], tables.ahead[tile, DOWN, target]
            )
