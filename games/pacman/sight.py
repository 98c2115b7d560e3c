"""What agents and observers can work out from the maze as it stands."""

import numpy as np

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.pacman.ghosts import exits_of
from games.pacman.state import ROAMING
from games.pacman.tables import FAR

STEP_FRAMES = 8  # About what a step takes.
_NO_FOOD = 1 << FAR.bit_length()  # With this bit set, any distance is above FAR.
_NEARNESS = np.append(4 / (4 + np.arange(FAR)), 0)
"""`near` for each whole number of steps up to FAR. Looking it up needs no branch."""
_TRUTH = np.array([0, 1], np.float32)


@trusted_kernel
def near(steps: float) -> float:
    """Return a distance as a feature: 1 for no distance, falling to 0 for FAR."""
    return 4 / (4 + steps) if steps < FAR else 0.0


@trusted_kernel
def near_steps(steps: int) -> float:
    """Return `near` of a whole number of steps."""
    return float(_NEARNESS[np.uint64(min(steps, FAR))])


@trusted_kernel
def as_feature(truth: bool) -> float:
    """Return 0 or 1. A plain conversion would compile to a branch, which is often mispredicted."""
    return float(_TRUTH[np.uint8(truth)])


@trusted_kernel
def is_dangerous(ghost: Record) -> bool:
    """Return whether meeting this ghost would kill Pac-Man."""
    return bool((ghost.mode == ROAMING) & (not ghost.scared))


@trusted_kernel
def is_edible(ghost: Record) -> bool:
    """Return whether Pac-Man would eat this ghost on meeting it."""
    return bool((ghost.mode == ROAMING) & ghost.scared)


@trusted_kernel
def nearest_food(distances: Array, state: Record, tables: Record, least: int) -> int:
    """Return the lowest of `distances`, shape (MAX_TILES,), over the tiles with food, or FAR.

    With `least` as DOT any pellet counts, and with ENERGIZER only those. The loop is branch-free
    and in 16 bits on purpose: in this form, it compiles to vector code.
    """
    nearest = np.uint16(FAR)
    for tile in range(np.uint32(tables.padded_tiles)):
        distance = np.uint16(distances[tile] | (_NO_FOOD * (state.food[tile] < least)))
        nearest = distance if distance < nearest else nearest
    return int(np.int64(nearest))


@trusted_kernel
def course_of(ghost: Record, tables: Record) -> tuple[int, int, int]:
    """Return the tile and heading from which a ghost goes on forwards, and its steps to there.

    For a ghost that is about to turn back, that is one step back. For any other, it is where the
    ghost is now.
    """
    back = ghost.heading ^ 2
    turns = exits_of(ghost, tables) == (1 << back)
    tile = tables.next[ghost.tile, back] if turns else ghost.tile
    heading = back if turns else ghost.heading
    return int(np.int64(tile)), int(np.int64(heading)), int(np.int64(turns))


@trusted_kernel
def steps_for(ghost: Record, tables: Record, target: int) -> int:
    """Return a ghost's maze distance to a tile, without reversing."""
    tile, heading, steps = course_of(ghost, tables)
    return 0 if target == ghost.tile else int(steps + tables.ahead[tile, heading, target])
