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
    scene, crowd = state.scene, 0.0
    scared_frames = scene.scared_until - scene.now if scene.scared_until < NEVER else 0
    pellet = nearest_food(tables.distance[scene.tile], state, tables, DOT)
    for ghost in scene.ghosts:
        crowd += is_dangerous(ghost) * near(tables.distance[scene.tile, ghost.tile])
    map_threats(scene, tables, memory.threat)
    for action in range(4):
        row, tile = rows[action], tables.next[scene.tile, action]
        if tile == scene.tile:
            row[:COUNT] = 0
            continue
        ahead = tables.ahead[tile, action]
        row[0] = action == scene.heading ^ 2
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
        row[20], row[21] = crowd, scene.left / tables.pellets
        row[22] = scene.phase & 1 == 0


@kernel
def _sense_danger(scene: Record, tables: Record, tile: int, out: Array) -> None:
    distance = first = second = FAR
    for ghost in scene.ghosts:
        if is_dangerous(ghost):
            distance = min(distance, tables.distance[tile, ghost.tile])
            steps = steps_for(ghost, tables, tile)
            first, second = min(first, steps), min(second, max(first, steps))
    out[0], out[1], out[2] = near(distance), near(first), near(second)


@kernel
def _sense_prey(scene: Record, tables: Record, tile: int, scared_frames: int, out: Array) -> None:
    before = distance = steps = FAR
    for ghost in scene.ghosts:
        if is_edible(ghost):
            before = min(before, tables.distance[scene.tile, ghost.tile])
            distance = min(distance, tables.distance[tile, ghost.tile])
            steps = min(steps, steps_for(ghost, tables, tile))
    out[0], out[1] = near(distance), near(steps)
    out[2] = distance < before and distance * STEP_FRAMES < scared_frames


class Senses(Observer):
    """A row for each direction. That of a wall is all zeros."""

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
