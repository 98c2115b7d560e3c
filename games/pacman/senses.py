"""The `senses` observer: what lies in each direction, by distances through the maze."""

from games.core.contract import Array, Observer, Record, new_record
from games.jit.kernel import trusted_kernel
from games.pacman import escape
from games.pacman.escape import explore, map_threats
from games.pacman.levels import NEVER, SECOND
from games.pacman.sight import (
    STEP_FRAMES,
    as_feature,
    is_dangerous,
    is_edible,
    near_steps,
    nearest_food,
    steps_for,
)
from games.pacman.state import level_of
from games.pacman.tables import DOT, ENERGIZER, FAR

FEATURES = (
    "the move turns back",
    "near(steps to a pellet, going this way)",
    "the move gets closer to the nearest pellet",
    "the move eats an energizer",
    "near(steps to an energizer, going this way)",
    "near(steps to the fruit, going this way), if it would still be there",
    "near(distance from the next tile to a dangerous ghost)",
    "near(steps for a dangerous ghost to the next tile)",
    "near(steps for a second dangerous ghost to the next tile)",
    *escape.FEATURES,
    "near(distance from the next tile to a scared ghost)",
    "near(steps for a scared ghost to the next tile)",
    "the move gets closer to the nearest scared ghost, and there is time to reach it",
    "seconds that the ghosts stay scared / 3",
    "seconds that an energizer gives on this level / 3",
    "the sum of near(distance from Pac-Man) over the dangerous ghosts",
    "the share of the pellets that is left",
    "the ghosts scatter",
)
COUNT = len(FEATURES)


@trusted_kernel
def observe_senses(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the FEATURES of each move into `rows`, shape (4, at least COUNT).

    Where it multiplies by a truth value, it is branch-free on purpose.
    """
    scene = state.scene
    scared_frames = scene.scared_until - scene.now if scene.scared_until < NEVER else 0
    crowd = 0.0
    for number in range(4):
        ghost = scene.ghosts[number]
        crowd += is_dangerous(ghost) * near_steps(tables.distance[ghost.tile, scene.tile])
    map_threats(scene, tables, memory.threat)

    exits = tables.degree[scene.tile]
    nearest_pellet = 0.0
    for way in range(exits):
        action = tables.ways[scene.tile, way]
        row = rows[action]
        tile = tables.next[scene.tile, action]
        ahead = tables.ahead[tile, action]
        row[0] = as_feature(action == (scene.heading ^ 2))
        row[1] = near_steps(nearest_food(ahead, state, tables, DOT))
        nearest_pellet = max(nearest_pellet, row[1])
        row[3] = as_feature(state.food[tile] == ENERGIZER)
        row[4] = near_steps(_nearest_energizer(ahead, state, tables))
        fruit = ahead[tables.fruit] if scene.now < scene.fruit_until else FAR
        row[5] = near_steps(fruit) * (scene.now + fruit * STEP_FRAMES < scene.fruit_until)
        _sense_danger(scene, tables, tile, row[6:9])
        explore(state, tables, memory, action, row[9:15])
        _sense_prey(scene, tables, tile, scared_frames, row[15:18])
        row[18] = scared_frames / (3 * SECOND)
        row[19] = level_of(scene, tables).scared_frames / (3 * SECOND)
        row[20] = crowd
        row[21] = scene.left / tables.pellets
        row[22] = (scene.phase & 1) == 0
    for action in range(4):  # The rows of walls are cleared next.
        rows[action, 2] = as_feature((rows[action, 1] == nearest_pellet) & (nearest_pellet > 0))
    for way in range(exits, 4):
        for feature in range(COUNT):
            rows[tables.ways[scene.tile, way], feature] = 0


@trusted_kernel
def _nearest_energizer(distances: Array, state: Record, tables: Record) -> int:
    """Return the lowest of `distances` over the tiles that still have an energizer, or FAR."""
    nearest = FAR
    for number in range(tables.energizer_count):
        tile = tables.energizers[number]
        nearest = min(nearest, distances[tile] + FAR * (state.food[tile] < ENERGIZER))
    return nearest


@trusted_kernel
def _sense_danger(scene: Record, tables: Record, tile: int, out: Array) -> None:
    """Write the three features on dangerous ghosts into `out`, for the move to `tile`."""
    distance = first = second = FAR
    for number in range(4):
        ghost = scene.ghosts[number]
        if is_dangerous(ghost):
            distance = min(distance, tables.distance[ghost.tile, tile])
            steps = steps_for(ghost, tables, tile)
            second = min(second, max(first, steps))  # Keep the two lowest numbers of steps.
            first = min(first, steps)
    out[0] = near_steps(distance)
    out[1] = near_steps(first)
    out[2] = near_steps(second)


@trusted_kernel
def _sense_prey(scene: Record, tables: Record, tile: int, scared_frames: int, out: Array) -> None:
    """Write the three features on scared ghosts into `out`, for the move to `tile`."""
    before = distance = steps = FAR
    for number in range(4):
        ghost = scene.ghosts[number]
        if is_edible(ghost):
            before = min(before, tables.distance[ghost.tile, scene.tile])
            distance = min(distance, tables.distance[ghost.tile, tile])
            steps = min(steps, steps_for(ghost, tables, tile))
    out[0] = near_steps(distance)
    out[1] = near_steps(steps)
    out[2] = distance < before and distance * STEP_FRAMES < scared_frames


class Senses(Observer):
    """The pellets, ghosts and ways of escape in each direction.

    There is a row for each move. The row of a move into a wall is all zeros.
    """

    name = "senses"
    per_move = True
    observe = observe_senses

    @property
    def features(self) -> tuple[str, ...]:
        return FEATURES

    @property
    def legend(self) -> str:
        return (
            "near(x) is 4 / (4 + x), or 0 if there is no such thing. Steps follow the maze without "
            "reversing, and his count from the next tile."
        )

    def new_memory(self) -> Record:
        return new_record(escape.FIELDS)
