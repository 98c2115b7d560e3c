"""Where Pac-Man can get to before any ghost could, whichever way the ghosts turn.

Times are in ticks of a quarter frame, from now.
"""

import numpy as np

from games.contract import Array, Record
from games.kernel import kernel
from games.pacman.ghosts import TILE, boost
from games.pacman.levels import NEVER
from games.pacman.maze import MAX_TILES
from games.pacman.rules import STALL_FRAMES
from games.pacman.sight import STEP_FRAMES, course_of, near
from games.pacman.state import EATEN, ROAMING, WAITING, level_of
from games.pacman.tables import DOT, ENERGIZER, FAR, LEFT

HORIZON = 16
FEATURES = (
    "a ghost could be on the next tile before he leaves it",
    f"√(junctions within {HORIZON} steps this way that he passes before any ghost) / 2",
    f"(the most steps this way that he stays ahead of every ghost, up to {HORIZON}) / {HORIZON}",
    f"near(his least lead in steps, on the safest way of {HORIZON} steps); 1 with no way",
    "near(steps to a pellet that he passes before any ghost)",
    "near(steps to an energizer that he reaches before any ghost)",
)
_VISIT = np.dtype([("tile", "u2"), ("steps", "i2"), ("leaves", "i2"), ("lead", "i2")])
FIELDS = [
    ("threat", np.int16, MAX_TILES),  # when a dangerous ghost could first be there
    ("seen", np.uint8, MAX_TILES),
    ("queue", _VISIT, MAX_TILES),
]
_TICKS = 4
_STEP_TICKS = _TICKS * STEP_FRAMES
_FARTHEST = 63  # Longer distances would overflow, and are beyond the horizon.
_SWITCH_WARNING = 4 * _STEP_TICKS


@kernel
def map_threats(scene: Record, tables: Record, threat: Array) -> None:
    """A ghost counts from when it has left the house, and is no longer scared."""
    threat[: tables.padded_tiles] = FAR
    switch = _TICKS * (scene.switch_at - scene.now)
    for number in range(4):
        ghost = scene.ghosts[number]
        calm = _TICKS * (scene.scared_until - scene.now) * ghost.scared
        if ghost.mode in (EATEN, WAITING) or calm > HORIZON * _STEP_TICKS:
            continue
        pace = _TICKS * TILE // (level_of(scene, tables).ghost_speed + boost(scene, tables, number))
        due = _TICKS * (ghost.due - scene.now)
        if ghost.mode != ROAMING:
            _spread(threat, tables, tables.ahead[tables.door, LEFT], due, pace, calm)
            continue
        source, heading, steps = course_of(ghost, tables)
        _spread(threat, tables, tables.ahead[source, heading], due + (steps - 1) * pace, pace, calm)
        if switch < _SWITCH_WARNING:  # It is about to reverse.
            _spread(threat, tables, tables.distance[ghost.tile], due - pace, pace, switch)
        threat[ghost.tile] = min(threat[ghost.tile], calm)


@kernel
def _spread(
    threat: Array, tables: Record, distances: Array, start: int, pace: int, earliest: int
) -> None:
    first, each, least = np.int16(start), np.int16(pace), np.int16(earliest)
    for tile in range(np.uint32(tables.padded_tiles)):
        steps = min(distances[tile], np.int16(_FARTHEST))
        arrival = np.add(first, np.multiply(each, steps))  # `+` and `*` would widen to 64 bits.
        threat[tile] = min(threat[tile], max(arrival, least))


@kernel
def explore(state: Record, tables: Record, memory: Record, first: int, out: Array) -> None:
    """Search breadth-first from `first`, through the tiles that he leaves before a ghost comes."""
    level, queue, seen = level_of(state.scene, tables), memory.queue, memory.seen
    is_energized = state.scene.scared_until < NEVER
    pace = _TICKS * TILE // (level.energized_speed if is_energized else level.pacman_speed)
    junctions = farthest = widest = taken = 0
    pellet = energizer = FAR
    seen[state.scene.tile] = True
    count = _visit(state, memory, 0, first, 1, pace, FAR)
    while taken < count:
        visit, taken = queue[np.uint32(taken)], taken + 1
        tile, farthest, food = visit.tile, visit.steps, state.food[visit.tile]
        widest = max(widest, visit.lead * (farthest == HORIZON))
        junctions += tables.degree[tile] > 2
        pellet = min(pellet, farthest - 1 if food >= DOT else FAR)
        energizer = min(energizer, farthest - 1 if food == ENERGIZER else FAR)
        for way in range(tables.degree[tile] if farthest < HORIZON else 0):
            onward, leaves = tables.neighbours[tile, way], visit.leaves + pace
            count += _visit(state, memory, count, onward, farthest + 1, leaves, visit.lead)
    for visit in queue[:count]:
        seen[visit.tile] = False
    seen[state.scene.tile] = False
    out[0], out[1], out[2] = count == 0, junctions**0.5 / 2, farthest / HORIZON
    out[3], out[4], out[5] = near(widest / _STEP_TICKS), near(pellet), near(energizer)


@kernel
def _visit(
    state: Record, memory: Record, place: int, tile: int, steps: int, leaves: int, lead: int
) -> int:
    """Write a visit into the queue, and return 1 to keep it. A branch would be mispredicted."""
    visit, food = memory.queue[np.uint32(place)], state.food[tile]
    leaves += _TICKS * (STALL_FRAMES[DOT] * (food == DOT) + STALL_FRAMES[ENERGIZER] * (food > DOT))
    own_lead = memory.threat[tile] - leaves
    visit.tile, visit.steps, visit.leaves, visit.lead = tile, steps, leaves, min(lead, own_lead)
    is_new = (memory.seen[tile] == 0) & (own_lead > 0)
    memory.seen[tile] |= is_new
    return int(np.int64(is_new))
