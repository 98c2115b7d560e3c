"""How the ghosts move, and when they leave their house.

`number` says which ghost, from BLINKY to CLYDE. `heading ^ 2` is the opposite of a heading.
"""

import numpy as np

from games.core.contract import Record
from games.core.rng import draw, random_below
from games.jit.kernel import trusted_kernel
from games.pacman.levels import NEVER
from games.pacman.maze import STEPS
from games.pacman.state import (
    BLINKY,
    CLYDE,
    EATEN,
    INKY,
    LEAVING,
    PINKY,
    REVIVING,
    ROAMING,
    WAITING,
    level_of,
)
from games.pacman.tables import DOWN, FAR, LEFT, RIGHT, UP

TILE = 8 * 16
"""A tile's length in sixteenths of a pixel, which is what a speed covers in a frame."""

_EATEN_SPEED = 32
_REVIVAL_FRAMES = 64
_LEAVING_FRAMES = (0, 48, 80, 80)  # For each ghost.
_RELEASE_DOTS_AFTER_DEATH = (0, 7, 17, 32)  # For each ghost.
_PREFERENCE = (UP, LEFT, DOWN, RIGHT)  # Of equally good directions, the first is taken.
_CLYDE_SHY_TILES = 8  # Nearer than this to Pac-Man, Clyde heads for his corner.


@trusted_kernel
def cross(carry: int, speed: int) -> tuple[int, int]:
    """Return the frames that a tile takes, and the remainder that is carried to the next."""
    frames = int(np.int64(np.uint32(TILE - carry + speed - 1) // np.uint32(speed)))
    return frames, carry + frames * speed - TILE


@trusted_kernel
def place_ghosts(scene: Record, tables: Record) -> None:
    """Put Blinky outside the house and the others in it."""
    for number in range(4):
        ghost = scene.ghosts[number]
        ghost.tile = tables.door
        ghost.heading = LEFT
        ghost.mode = WAITING
        ghost.due = NEVER
        ghost.carry = 0
        ghost.scared = ghost.reverses = False
    scene.ghosts[BLINKY].mode = ROAMING
    _set_off(scene, tables, BLINKY)
    scene.waiting = PINKY
    scene.house_dots = 0
    release_by_dots(scene, tables)


@trusted_kernel
def release_by_dots(scene: Record, tables: Record) -> None:
    """Release each waiting ghost for which enough dots have been eaten."""
    while scene.waiting <= CLYDE:
        usual = level_of(scene, tables).release_dots[scene.waiting]
        needed = _RELEASE_DOTS_AFTER_DEATH[scene.waiting] if scene.has_died else usual
        if scene.house_dots < needed:
            break
        release_next(scene)


@trusted_kernel
def release_next(scene: Record) -> None:
    """Let the next waiting ghost begin to leave the house. There must be one."""
    ghost = scene.ghosts[scene.waiting]
    ghost.mode = LEAVING
    ghost.due = scene.now + _LEAVING_FRAMES[scene.waiting]
    scene.waiting += 1
    if not scene.has_died:  # On a fresh level, each ghost has a count of its own.
        scene.house_dots = 0


@trusted_kernel
def reverse_ghosts(scene: Record) -> None:
    """Make every roaming ghost turn back at its next move."""
    for number in range(4):
        scene.ghosts[number].reverses = scene.ghosts[number].mode == ROAMING


@trusted_kernel
def send_home(scene: Record, tables: Record, number: int) -> None:
    """Mark a ghost as eaten, and start it on its way to the house."""
    ghost = scene.ghosts[number]
    ghost.mode = EATEN
    ghost.carry = 0
    ghost.scared = ghost.reverses = False
    _set_off(scene, tables, number)


@trusted_kernel
def move_ghost(scene: Record, tables: Record, number: int, rng: Record, noise: int) -> None:
    """Move a ghost that is due by one tile, or out of the house.

    `rng` is a record with a generator. A draw below `noise` makes the ghost turn at random.
    """
    ghost = scene.ghosts[number]
    if ghost.mode > EATEN:  # It is in the house.
        ghost.mode = ROAMING
        ghost.heading = LEFT
        ghost.carry = 0
        scene.boost_suspended &= number != CLYDE  # Once Clyde is out, Blinky may speed up again.
    else:
        if ghost.mode == EATEN:
            direction = _way_home(ghost.tile, tables)
        else:
            direction = _choose(scene, tables, number, rng, noise)
        ghost.tile = tables.next[ghost.tile, np.uint32(direction)]
        ghost.heading = direction
        ghost.reverses = False
    _set_off(scene, tables, number)


@trusted_kernel
def exits_of(ghost: Record, tables: Record) -> int:
    """Return the directions that a roaming ghost may take next, as bits."""
    back = tables.exits[ghost.tile] & (1 << (ghost.heading ^ 2))
    exits = back if ghost.reverses and back else tables.onward[ghost.tile, ghost.heading]
    return int(np.int64(exits))


@trusted_kernel
def _set_off(scene: Record, tables: Record, number: int) -> None:
    """Work out when a ghost that has just entered its tile moves next."""
    ghost = scene.ghosts[number]
    level = level_of(scene, tables)
    speed = level.ghost_speed + boost(scene, tables, number)
    speed = level.scared_speed if ghost.scared else speed
    speed = level.tunnel_speed if tables.is_tunnel[ghost.tile] else speed
    frames, ghost.carry = cross(ghost.carry, _EATEN_SPEED if ghost.mode == EATEN else speed)
    if ghost.mode == EATEN and ghost.tile == tables.door:
        ghost.mode = REVIVING
        frames = _REVIVAL_FRAMES
    ghost.due = scene.now + frames


@trusted_kernel
def boost(scene: Record, tables: Record, number: int) -> int:
    """Return a ghost's extra speed: 1 or 2 for Blinky when few dots are left, and otherwise 0.

    It is branch-free on purpose.
    """
    dots = level_of(scene, tables).boost_dots
    applies = (number == BLINKY) & (scene.boost_suspended == 0)
    return int(applies * ((scene.left <= dots) + (2 * scene.left <= dots)))


@trusted_kernel
def _choose(scene: Record, tables: Record, number: int, rng: Record, noise: int) -> int:
    """Return the direction that a roaming ghost takes."""
    ghost = scene.ghosts[number]
    exits = exits_of(ghost, tables)
    if exits & (exits - 1):  # There are several.
        if ghost.scared or draw(rng) < noise:
            count = (exits & 1) + ((exits >> 1) & 1) + ((exits >> 2) & 1) + (exits >> 3)
            for _ in range(random_below(rng, count)):
                exits &= exits - 1  # Drop the lowest exit.
            exits &= -exits  # Keep only the lowest that is left.
        else:
            return _nearest_exit(ghost.tile, exits, _target(scene, tables, number), tables)
    return direction_of(exits)


@trusted_kernel
def direction_of(exit_bit: int) -> int:
    """Return the direction 0, 1, 2 or 3 for the bit 1, 2, 4 or 8."""
    return (exit_bit >> 1) - (exit_bit >> 3)


@trusted_kernel
def _nearest_exit(tile: int, exits: int, target: tuple[int, int], tables: Record) -> int:
    """Return the direction among `exits` that leads nearest to `target`, in a straight line.

    It is branch-free on purpose.
    """
    best = 0
    least = 1 << 30  # More than any gap.
    for direction in _PREFERENCE:
        neighbour = tables.next[tile, direction]
        gap = (tables.column[neighbour] - target[0]) ** 2 + (tables.row[neighbour] - target[1]) ** 2
        is_better = (exits >> direction) & 1 & (gap < least)
        best = direction if is_better else best
        least = gap if is_better else least
    return best


@trusted_kernel
def _target(scene: Record, tables: Record, number: int) -> tuple[int, int]:
    """Return the (column, row) that a ghost heads for. It may lie outside the maze."""
    x, y = tables.column[scene.tile] + 0, tables.row[scene.tile] + 0  # `+ 0` widens to 64 bits.
    east, south = STEPS[scene.heading]
    scatters = (scene.phase & 1) == 0 and not boost(scene, tables, number)
    if number == PINKY:  # Four tiles ahead of Pac-Man.
        x, y = x + 4 * east, y + 4 * south
    elif number == INKY:  # Blinky's place, mirrored in the point two tiles ahead of Pac-Man.
        blinky = scene.ghosts[BLINKY].tile
        x = 2 * (x + 2 * east) - tables.column[blinky]
        y = 2 * (y + 2 * south) - tables.row[blinky]
    elif number == CLYDE:
        tile = scene.ghosts[CLYDE].tile
        squared_gap = (tables.column[tile] - x) ** 2 + (tables.row[tile] - y) ** 2
        scatters |= squared_gap < _CLYDE_SHY_TILES**2
    if scatters:
        x, y = tables.corners[number, 0], tables.corners[number, 1]
    return x, y


@trusted_kernel
def _way_home(tile: int, tables: Record) -> int:
    """Return the first direction of a shortest path to the door, which works in any maze."""
    best, least = 0, FAR
    for direction in _PREFERENCE:
        gap = tables.distance[tables.door, tables.next[tile, direction]]
        if gap < least:
            best, least = direction, gap
    return best
