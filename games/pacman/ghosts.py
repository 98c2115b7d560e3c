"""How the ghosts move, and when they leave their house."""

import numpy as np

from games.contract import Record
from games.kernel import kernel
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
from games.rng import draw, random_below

TILE = 8 * 16
"""A tile's length in sixteenths of a pixel, which is what a speed covers in a frame."""

_EATEN_SPEED = 32
_REVIVAL_FRAMES = 64
_LEAVING_FRAMES = (0, 48, 80, 80)
_RELEASE_DOTS_AFTER_DEATH = (0, 7, 17, 32)
_PREFERENCE = (UP, LEFT, DOWN, RIGHT)
_CLYDE_SHY_TILES = 8


@kernel
def cross(carry: int, speed: int) -> tuple[int, int]:
    """Return the frames that a tile takes, and the remainder that is carried to the next."""
    frames = int(np.int64(np.uint32(TILE - carry + speed - 1) // np.uint32(speed)))
    return frames, carry + frames * speed - TILE


@kernel
def place_ghosts(scene: Record, tables: Record) -> None:
    """Put Blinky outside the house and the others in it."""
    for number in range(4):
        ghost = scene.ghosts[number]
        ghost.tile, ghost.heading, ghost.mode, ghost.due = tables.door, LEFT, WAITING, NEVER
        ghost.carry, ghost.scared, ghost.reverses = 0, False, False
    scene.ghosts[BLINKY].mode = ROAMING
    _set_off(scene, tables, BLINKY)
    scene.waiting, scene.house_dots = PINKY, 0
    release_by_dots(scene, tables)


@kernel
def release_by_dots(scene: Record, tables: Record) -> None:
    while scene.waiting <= CLYDE:
        fresh = level_of(scene, tables).release_dots[scene.waiting]
        if scene.house_dots < (
            _RELEASE_DOTS_AFTER_DEATH[scene.waiting] if scene.has_died else fresh
        ):
            break
        release_next(scene)


@kernel
def release_next(scene: Record) -> None:
    ghost = scene.ghosts[scene.waiting]
    ghost.mode, ghost.due = LEAVING, scene.now + _LEAVING_FRAMES[scene.waiting]
    scene.waiting += 1
    if not scene.has_died:  # On a fresh level, each ghost has a count of its own.
        scene.house_dots = 0


@kernel
def reverse_ghosts(scene: Record) -> None:
    for number in range(4):
        scene.ghosts[number].reverses = scene.ghosts[number].mode == ROAMING


@kernel
def send_home(scene: Record, tables: Record, number: int) -> None:
    ghost = scene.ghosts[number]
    ghost.mode, ghost.carry, ghost.scared, ghost.reverses = EATEN, 0, False, False
    _set_off(scene, tables, number)


@kernel
def move_ghost(scene: Record, tables: Record, number: int, dice: Record, noise: int) -> None:
    """Move a ghost that is due by one tile, or out of the house."""
    ghost = scene.ghosts[number]
    if ghost.mode > EATEN:
        ghost.mode, ghost.heading, ghost.carry = ROAMING, LEFT, 0
        scene.boost_suspended &= number != CLYDE
    else:
        if ghost.mode == EATEN:
            direction = _way_home(ghost.tile, tables)
        else:
            direction = _choose(scene, tables, number, dice, noise)
        ghost.tile, ghost.heading = tables.next[ghost.tile, np.uint32(direction)], direction
        ghost.reverses = False
    _set_off(scene, tables, number)


@kernel
def exits_of(ghost: Record, tables: Record) -> int:
    """Return the directions that a roaming ghost may take next, as bits."""
    back = tables.exits[ghost.tile] & 1 << (ghost.heading ^ 2)
    return int(
        np.int64(back if ghost.reverses and back else tables.onward[ghost.tile, ghost.heading])
    )


@kernel
def _set_off(scene: Record, tables: Record, number: int) -> None:
    """Work out when a ghost that has just entered its tile moves next."""
    ghost, level = scene.ghosts[number], level_of(scene, tables)
    speed = level.ghost_speed + boost(scene, tables, number)
    speed = level.scared_speed if ghost.scared else speed
    speed = level.tunnel_speed if tables.is_tunnel[ghost.tile] else speed
    frames, ghost.carry = cross(ghost.carry, _EATEN_SPEED if ghost.mode == EATEN else speed)
    if ghost.mode == EATEN and ghost.tile == tables.door:
        ghost.mode, frames = REVIVING, _REVIVAL_FRAMES
    ghost.due = scene.now + frames


@kernel
def boost(scene: Record, tables: Record, number: int) -> int:
    dots = level_of(scene, tables).boost_dots
    applies = (number == BLINKY) & (scene.boost_suspended == 0)
    return int(applies * ((scene.left <= dots) + (2 * scene.left <= dots)))


@kernel
def _choose(scene: Record, tables: Record, number: int, dice: Record, noise: int) -> int:
    ghost = scene.ghosts[number]
    exits = exits_of(ghost, tables)
    if exits & (exits - 1):
        if ghost.scared or draw(dice) < noise:
            count = (exits & 1) + (exits >> 1 & 1) + (exits >> 2 & 1) + (exits >> 3)
            for _ in range(random_below(dice, count)):
                exits &= exits - 1
            exits &= -exits
        else:
            return _nearest_exit(ghost.tile, exits, _target(scene, tables, number), tables)
    return direction_of(exits)


@kernel
def direction_of(exit_bit: int) -> int:
    """Return which of the four bits is the one that is set."""
    return (exit_bit >> 1) - (exit_bit >> 3)


@kernel
def _nearest_exit(tile: int, exits: int, target: tuple[int, int], tables: Record) -> int:
    best, least = 0, 1 << 30
    for direction in _PREFERENCE:
        neighbour = tables.next[tile, direction]
        gap = (tables.column[neighbour] - target[0]) ** 2 + (tables.row[neighbour] - target[1]) ** 2
        is_better = exits >> direction & 1 & (gap < least)
        best, least = direction if is_better else best, gap if is_better else least
    return best


@kernel
def _target(scene: Record, tables: Record, number: int) -> tuple[int, int]:
    x, y = tables.column[scene.tile] + 0, tables.row[scene.tile] + 0
    east, south = STEPS[scene.heading]
    scatters = scene.phase & 1 == 0 and not boost(scene, tables, number)
    if number == PINKY:
        x, y = x + 4 * east, y + 4 * south
    elif number == INKY:
        blinky = scene.ghosts[BLINKY].tile
        x, y = 2 * (x + 2 * east) - tables.column[blinky], 2 * (y + 2 * south) - tables.row[blinky]
    elif number == CLYDE:
        tile = scene.ghosts[CLYDE].tile
        scatters |= (tables.column[tile] - x) ** 2 + (
            tables.row[tile] - y
        ) ** 2 < _CLYDE_SHY_TILES**2
    if scatters:
        x, y = tables.corners[number, 0], tables.corners[number, 1]
    return x, y


@kernel
def _way_home(tile: int, tables: Record) -> int:
    """An eaten ghost takes a shortest path, which reaches the door in any maze."""
    best, least = 0, FAR
    for direction in _PREFERENCE:
        gap = tables.distance[tables.door, tables.next[tile, direction]]
        if gap < least:
            best, least = direction, gap
    return best
