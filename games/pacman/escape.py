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
_VISIT = np.dtype(
    [
        ("tile", np.uint16),
        ("steps", np.int16),  # how many he takes to get there
        ("leaves", np.int16),  # when he leaves it
        ("lead", np.int16),  # the least time that he is ahead of the ghosts on the way
    ]
)
FIELDS = [
    ("threat", np.int16, MAX_TILES),  # when a dangerous ghost could first be there
    ("seen", np.uint8, MAX_TILES),
    ("queue", _VISIT, MAX_TILES),
]
_TICKS = 4  # In a frame.
_STEP_TICKS = _TICKS * STEP_FRAMES
_FARTHEST = 63  # Longer distances would overflow, and are beyond the horizon.
_SWITCH_WARNING = 4 * _STEP_TICKS


@kernel
def map_threats(scene: Record, tables: Record, threat: Array) -> None:
    """Write into `threat`, shape (MAX_TILES,), when a dangerous ghost could first be on each tile.

    A ghost counts from when it has left the house, and is no longer scared.
    """
    threat[: tables.padded_tiles] = FAR
    switch = _TICKS * (scene.switch_at - scene.now)
    for number in range(4):
        ghost = scene.ghosts[number]
        # When it is no longer scared: 0 if it is not scared now. Branch-free on purpose.
        calm = _TICKS * (scene.scared_until - scene.now) * ghost.scared
        if ghost.mode in (EATEN, WAITING) or calm > HORIZON * _STEP_TICKS:
            continue
        speed = level_of(scene, tables).ghost_speed + boost(scene, tables, number)
        pace = _TICKS * TILE // speed
        due = _TICKS * (ghost.due - scene.now)
        if ghost.mode != ROAMING:
            _spread(threat, tables, tables.ahead[tables.door, LEFT], due, pace, calm)
            continue
        source, heading, steps = course_of(ghost, tables)
        at_source = due + (steps - 1) * pace
        _spread(threat, tables, tables.ahead[source, heading], at_source, pace, calm)
        if switch < _SWITCH_WARNING:  # It is about to reverse.
            _spread(threat, tables, tables.distance[ghost.tile], due - pace, pace, switch)
        threat[ghost.tile] = min(threat[ghost.tile], calm)


@kernel
def _spread(
    threat: Array, tables: Record, distances: Array, start: int, pace: int, earliest: int
) -> None:
    """Lower each tile's `threat` to the time at which one ghost could be there.

    That is `start`, plus `pace` for each step in `distances`, but no sooner than `earliest`.
    """
    start_16, pace_16, earliest_16 = np.int16(start), np.int16(pace), np.int16(earliest)
    for tile in range(np.uint32(tables.padded_tiles)):
        steps = min(distances[tile], np.int16(_FARTHEST))
        # `+` and `*` would widen to 64 bits, and fewer tiles would fit into a vector.
        arrival = np.add(start_16, np.multiply(pace_16, steps))
        threat[tile] = min(threat[tile], max(arrival, earliest_16))


@kernel
def explore(state: Record, tables: Record, memory: Record, first: int, out: Array) -> None:
    """Write the FEATURES of the move to the tile `first` into `out`, shape (6,).

    It searches breadth-first, through the tiles that he can leave before a ghost comes.
    `map_threats` must have filled `memory.threat`. The loop's body is branch-free on purpose.
    """
    level = level_of(state.scene, tables)
    queue = memory.queue
    seen = memory.seen
    is_energized = state.scene.scared_until < NEVER
    pace = _TICKS * TILE // (level.energized_speed if is_energized else level.pacman_speed)
    junctions = farthest = best_lead = taken = 0
    pellet = energizer = FAR
    seen[state.scene.tile] = True
    count = _visit(state, memory, place=0, tile=first, steps=1, leaves=pace, lead=FAR)
    while taken < count:
        visit = queue[np.uint32(taken)]
        taken += 1
        tile = visit.tile
        farthest = visit.steps  # The queue is in the order of steps.
        food = state.food[visit.tile]
        best_lead = max(best_lead, visit.lead * (farthest == HORIZON))
        junctions += tables.degree[tile] > 2
        pellet = min(pellet, farthest - 1 if food >= DOT else FAR)
        energizer = min(energizer, farthest - 1 if food == ENERGIZER else FAR)
        for way in range(tables.degree[tile] if farthest < HORIZON else 0):
            onward = tables.neighbours[tile, way]
            leaves = visit.leaves + pace
            count += _visit(state, memory, count, onward, farthest + 1, leaves, visit.lead)
    for visit in queue[:count]:
        seen[visit.tile] = False
    seen[state.scene.tile] = False
    out[0] = count == 0
    out[1] = junctions**0.5 / 2
    out[2] = farthest / HORIZON
    out[3] = near(best_lead / _STEP_TICKS)
    out[4] = near(pellet)
    out[5] = near(energizer)


@kernel
def _visit(
    state: Record, memory: Record, place: int, tile: int, steps: int, leaves: int, lead: int
) -> int:
    """Write a visit at `place` in the queue. Return 1 to keep it, and 0 to have it overwritten.

    It is kept if the tile is new, and he leaves it before a ghost comes. This is branch-free on
    purpose, since the processor could not predict it.
    """
    visit = memory.queue[np.uint32(place)]
    food = state.food[tile]
    stall = STALL_FRAMES[DOT] * (food == DOT) + STALL_FRAMES[ENERGIZER] * (food > DOT)
    leaves += _TICKS * stall
    own_lead = memory.threat[tile] - leaves
    visit.tile = tile
    visit.steps = steps
    visit.leaves = leaves
    visit.lead = min(lead, own_lead)
    is_new = (memory.seen[tile] == 0) & (own_lead > 0)
    memory.seen[tile] |= is_new
    return int(np.int64(is_new))
