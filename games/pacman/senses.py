"""The `senses` observer: what lies in each direction, by distances through the maze."""

import numpy as np

from games.contract import Array, Observer, Record, new_record
from games.kernel import kernel
from games.pacman.levels import NEVER, SECOND
from games.pacman.maze import MAX_TILES
from games.pacman.sight import course_of, is_dangerous, is_edible, nearest_food, steps_for
from games.pacman.state import EATEN, ROAMING, WAITING, level_of
from games.pacman.tables import DOT, ENERGIZER, FAR, LEFT

_HORIZON = 16
_STEP_FRAMES = 8  # About what a step takes.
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
    "a dangerous ghost is on the next tile, or a step from it",
    f"√(junctions within {_HORIZON} steps this way that he reaches before any ghost) / 2",
    f"(the most steps this way that he stays ahead of every ghost, up to {_HORIZON}) / {_HORIZON}",
    f"near(his least lead over the ghosts, on the safest way of {_HORIZON} steps); 1 with no way",
    "near(steps to a pellet that he reaches before any ghost)",
    "near(steps to an energizer that he reaches before any ghost)",
    "near(distance from the next tile to a scared ghost)",
    "near(steps for a scared ghost to the next tile)",
    "the move gets closer to the nearest scared ghost, and there is time to reach it",
    "seconds that the ghosts stay scared / 3",
    "seconds that an energizer gives on this level / 3",
    "the sum of near(distance from Pac-Man) over the dangerous ghosts",
    "the share of the pellets that is left",
)
COUNT = len(FEATURES)
MEMORY_FIELDS = [
    ("threat", np.int16, MAX_TILES),  # the fewest steps in which a dangerous ghost can be there
    ("steps", np.int16, MAX_TILES),
    ("lead", np.int16, MAX_TILES),
    ("queue", np.uint16, MAX_TILES),
]


@kernel
def observe_senses(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    scene, crowd = state.scene, 0.0
    scared_frames = scene.scared_until - scene.now if scene.scared_until < NEVER else 0
    pellet = nearest_food(tables.distance[scene.tile], state, tables, DOT)
    for ghost in scene.ghosts:
        crowd += is_dangerous(ghost) * _near(tables.distance[scene.tile, ghost.tile])
    _map_threats(scene, tables, scared_frames, memory.threat)
    for action in range(4):
        row, tile = rows[action], tables.next[scene.tile, action]
        if tile == scene.tile:
            row[:COUNT] = 0
            continue
        ahead = tables.ahead[tile, action]
        row[0] = action == scene.heading ^ 2
        row[1] = _near(nearest_food(ahead, state, tables, DOT))
        row[2] = nearest_food(tables.distance[tile], state, tables, DOT) < pellet
        row[3] = state.food[tile] == ENERGIZER
        row[4] = _near(nearest_food(ahead, state, tables, ENERGIZER))
        fruit = ahead[tables.fruit] if scene.now < scene.fruit_until else FAR
        row[5] = _near(fruit) * (scene.now + fruit * _STEP_FRAMES < scene.fruit_until)
        _sense_danger(scene, tables, tile, row[6:10])
        _explore(state, tables, memory, tile, row[10:15])
        _sense_prey(scene, tables, tile, scared_frames, row[15:18])
        row[18] = scared_frames / (3 * SECOND)
        row[19] = level_of(scene, tables).scared_frames / (3 * SECOND)
        row[20], row[21] = crowd, scene.left / tables.pellets


@kernel
def _near(steps: int) -> float:
    return 4 / (4 + steps) if steps < FAR else 0.0


@kernel
def _map_threats(scene: Record, tables: Record, scared_frames: int, threat: Array) -> None:
    """A ghost counts from when it has left the house, and is no longer scared."""
    threat[: tables.padded_tiles] = FAR
    for ghost in scene.ghosts:
        if ghost.mode in (EATEN, WAITING):
            continue
        source, heading, delay = course_of(ghost, tables)
        if ghost.mode != ROAMING:
            source, heading, delay = tables.door, LEFT, (ghost.due - scene.now) // _STEP_FRAMES
        ahead, calm = tables.ahead[source, heading], ghost.scared * scared_frames // _STEP_FRAMES
        if calm > _HORIZON:
            continue
        earliest = np.int16(calm)
        for tile in range(np.uint32(tables.padded_tiles)):
            threat[tile] = min(threat[tile], max(np.int16(ahead[tile] + delay), earliest))
        if ghost.mode == ROAMING:
            threat[ghost.tile] = min(threat[ghost.tile], earliest)


@kernel
def _sense_danger(scene: Record, tables: Record, tile: int, out: Array) -> None:
    distance = first = second = FAR
    for ghost in scene.ghosts:
        if is_dangerous(ghost):
            distance = min(distance, tables.distance[tile, ghost.tile])
            steps = steps_for(ghost, tables, tile)
            first, second = min(first, steps), min(second, max(first, steps))
    out[0], out[1], out[2], out[3] = _near(distance), _near(first), _near(second), first <= 1


@kernel
def _sense_prey(scene: Record, tables: Record, tile: int, scared_frames: int, out: Array) -> None:
    before = distance = steps = FAR
    for ghost in scene.ghosts:
        if is_edible(ghost):
            before = min(before, tables.distance[scene.tile, ghost.tile])
            distance = min(distance, tables.distance[tile, ghost.tile])
            steps = min(steps, steps_for(ghost, tables, tile))
    out[0], out[1] = _near(distance), _near(steps)
    out[2] = distance < before and distance * _STEP_FRAMES < scared_frames


@kernel
def _explore(state: Record, tables: Record, memory: Record, first: int, out: Array) -> None:
    """Search breadth-first from `first`, through the tiles that he reaches before any ghost."""
    steps, queue = memory.steps, memory.queue
    junctions = farthest = widest = taken = 0
    pellet = energizer = FAR
    queue[0], count = first, np.int64(memory.threat[first] > 1)
    steps[first] = steps[state.scene.tile] = 1
    memory.lead[0] = memory.threat[first] - 1
    while taken < count:
        tile, lead, taken = queue[np.uint32(taken)], memory.lead[np.uint32(taken)], taken + 1
        farthest, food = steps[tile], state.food[tile]
        widest = max(widest, lead * (farthest == _HORIZON))
        junctions += tables.degree[tile] > 2
        pellet = min(pellet, farthest - 1 if food >= DOT else FAR)
        energizer = min(energizer, farthest - 1 if food == ENERGIZER else FAR)
        for way in range(tables.degree[tile] if farthest < _HORIZON else 0):
            onward = tables.neighbours[tile, way]  # No branch here: none could be predicted.
            is_new = (steps[onward] == 0) & (memory.threat[onward] > farthest + 1)
            steps[onward] += is_new * (farthest + 1)
            queue[np.uint32(count)] = onward
            memory.lead[np.uint32(count)] = min(lead, memory.threat[onward] - farthest - 1)
            count += is_new
    for tile in queue[:count]:
        steps[tile] = 0
    steps[first] = steps[state.scene.tile] = 0
    out[0], out[1] = junctions**0.5 / 2, farthest / _HORIZON
    out[2], out[3], out[4] = _near(widest), _near(pellet), _near(energizer)


class Senses(Observer):
    """A row for each direction. That of a wall is all zeros."""

    name = "senses"
    per_move = True
    observe = observe_senses

    @property
    def features(self) -> tuple[str, ...]:
        return FEATURES

    @property
    def usage(self) -> str:
        return (
            f"{super().usage} Among the inputs, near(x) is 4 / (4 + x), or 0 if there is no such "
            "thing. Steps follow the maze without reversing, and his count from the next tile."
        )

    def new_memory(self) -> Record:
        return new_record(MEMORY_FIELDS)
