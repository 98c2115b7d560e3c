"""The `senses` observer: what lies in each direction, by distances through the maze."""

from games.contract import Array, Observer, Record, new_record
from games.kernel import kernel
from games.pacman import escape
from games.pacman.escape import explore, map_threats
from games.pacman.levels import NEVER, SECOND
from games.pacman.sight import STEP_FRAMES, is_dangerous, is_edible, near, nearest_food, steps_for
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


@kernel
def observe_senses(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the FEATURES of each move into `rows`, shape (4, at least COUNT).

    Where it multiplies by a truth value, it is branch-free on purpose.
    """
    scene = state.scene
    scared_frames = scene.scared_until - scene.now if scene.scared_until < NEVER else 0
    pellet = nearest_food(tables.distance[scene.tile], state, tables, DOT)
    crowd = 0.0
    for ghost in scene.ghosts:
        crowd += is_dangerous(ghost) * near(tables.distance[scene.tile, ghost.tile])
    map_threats(scene, tables, memory.threat)
    for action in range(4):
        row = rows[action]
        tile = tables.next[scene.tile, action]
        if tile == scene.tile:  # A wall.
            row[:COUNT] = 0
            continue
        ahead = tables.ahead[tile, action]
        row[0] = action == (scene.heading ^ 2)
        row[1] = near(nearest_food(ahead, state, tables, DOT))
        row[2] = nearest_food(tables.distance[tile], state, tables, DOT) < pellet
        row[3] = state.food[tile] == ENERGIZER
        row[4] = near(nearest_food(ahead, state, tables, ENERGIZER))
        fruit = ahead[tables.fruit] if scene.now < scene.fruit_until else FAR
        row[5] = near(fruit) * (scene.now + fruit * STEP_FRAMES < scene.fruit_until)
        _sense_danger(scene, tables, tile, row[6:9])
        explore(state, tables, memory, tile, row[9:15])
        _sense_prey(scene, tables, tile, scared_frames, row[15:18])
        row[18] = scared_frames / (3 * SECOND)
        row[19] = level_of(scene, tables).scared_frames / (3 * SECOND)
        row[20] = crowd
        row[21] = scene.left / tables.pellets
        row[22] = (scene.phase & 1) == 0


@kernel
def _sense_danger(scene: Record, tables: Record, tile: int, out: Array) -> None:
    """Write the three features on dangerous ghosts into `out`, for the move to `tile`."""
    distance = first = second = FAR
    for ghost in scene.ghosts:
        if is_dangerous(ghost):
            distance = min(distance, tables.distance[tile, ghost.tile])
            steps = steps_for(ghost, tables, tile)
            second = min(second, max(first, steps))  # Keep the two lowest numbers of steps.
            first = min(first, steps)
    out[0] = near(distance)
    out[1] = near(first)
    out[2] = near(second)


@kernel
def _sense_prey(scene: Record, tables: Record, tile: int, scared_frames: int, out: Array) -> None:
    """Write the three features on scared ghosts into `out`, for the move to `tile`."""
    before = distance = steps = FAR
    for ghost in scene.ghosts:
        if is_edible(ghost):
            before = min(before, tables.distance[scene.tile, ghost.tile])
            distance = min(distance, tables.distance[tile, ghost.tile])
            steps = min(steps, steps_for(ghost, tables, tile))
    out[0] = near(distance)
    out[1] = near(steps)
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
