"""What agents and observers can work out from the maze as it stands."""

import numpy as np

from games.contract import Array, Record
from games.kernel import kernel
from games.pacman.ghosts import exits_of
from games.pacman.state import ROAMING
from games.pacman.tables import FAR

STEP_FRAMES = 8  # About what a step takes.
_NO_FOOD = 1 << FAR.bit_length()


@kernel
def near(steps: float) -> float:
    """Turn a distance into a feature: 1 for here, and 0 for nowhere."""
    return 4 / (4 + steps) if steps < FAR else 0.0


@kernel
def is_dangerous(ghost: Record) -> bool:
    return bool((ghost.mode == ROAMING) & (not ghost.scared))


@kernel
def is_edible(ghost: Record) -> bool:
    return bool((ghost.mode == ROAMING) & ghost.scared)


@kernel
def nearest_food(distances: Array, state: Record, tables: Record, least: int) -> int:
    """Return the lowest of `distances` over the tiles that hold the food `least`, or better."""
    nearest = np.int16(FAR)
    for tile in range(np.uint32(tables.padded_tiles)):  # In this form, it compiles to vector code.
        distance = np.int16(distances[tile] | _NO_FOOD * (state.food[tile] < least))
        nearest = distance if distance < nearest else nearest
    return int(np.int64(nearest))


@kernel
def course_of(ghost: Record, tables: Record) -> tuple[int, int, int]:
    """Return the tile and heading from which a ghost reverses no more, and its steps to there."""
    back = ghost.heading ^ 2
    turns = exits_of(ghost, tables) == 1 << back
    tile = tables.next[ghost.tile, back] if turns else ghost.tile
    heading = back if turns else ghost.heading
    return int(np.int64(tile)), int(np.int64(heading)), int(np.int64(turns))


@kernel
def steps_for(ghost: Record, tables: Record, target: int) -> int:
    """Return a ghost's maze distance to a tile, without reversing."""
    tile, heading, steps = course_of(ghost, tables)
    return 0 if target == ghost.tile else int(steps + tables.ahead[tile, heading, target])
