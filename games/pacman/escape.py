"""Where Pac-Man can get to before any ghost could, whichever way the ghosts turn.

Times are in ticks of a quarter frame, from now.
"""

import math

import numpy as np

from games.core.bits import count_bits
from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.pacman.ghosts import TILE, boost
from games.pacman.levels import NEVER
from games.pacman.maze import MAX_TILES
from games.pacman.rules import STALL_FRAMES
from games.pacman.sight import STEP_FRAMES, as_feature, course_of, near, near_steps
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
FIELDS = [
    ("threat", np.int16, MAX_TILES),  # when a dangerous ghost could first be there
    ("deadline", np.int16, MAX_TILES),  # in a search the same, but 0 for a tile that he has passed
    ("queue", np.int64, 3 * MAX_TILES + 4),  # the visits that a search tries, in order
    ("stay", np.int64, 3),  # by what a tile holds: how long he is on it
    ("find", np.int64, 3),  # likewise: a bit for any pellet, and a higher one for an energizer
]
_TICKS = 4  # In a frame.
_STEP_TICKS = _TICKS * STEP_FRAMES
_FARTHEST = 63  # Longer distances would overflow, and are beyond the horizon.
_SWITCH_WARNING = 4 * _STEP_TICKS
_ENERGIZER_BIT = 32

# A visit is one number, so that it takes one store. These are its four fields of 16 bits:
_PLACE = 0  # 4 × the tile + his heading
_ARRIVAL = 16  # when he gets there
_LEAD = 32  # the least time that he is ahead of the ghosts on the way there
_STEPS = 48  # how many he takes to get there
_FIELD = 0xFFFF


@trusted_kernel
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
        pace = _pace_of(speed)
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


@trusted_kernel
def _pace_of(speed: int) -> int:
    """Return the ticks that a step takes. Division is quickest in 32 bits, without a sign."""
    return int(np.int64(np.uint32(_TICKS * TILE) // np.uint32(speed)))


@trusted_kernel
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


@trusted_kernel
def explore(state: Record, tables: Record, memory: Record, action: int, out: Array) -> None:
    """Write the FEATURES of a legal move into `out`, shape (6,).

    It searches breadth-first, through the tiles that he can leave before a ghost comes.
    `map_threats` must have filled `memory.threat`.
    """
    scene = state.scene
    level = level_of(scene, tables)
    pace = _pace_of(level.energized_speed if scene.scared_until < NEVER else level.pacman_speed)
    deadline, queue = memory.deadline, memory.queue
    for tile in range(np.uint32(tables.padded_tiles)):
        deadline[tile] = memory.threat[tile]
    deadline[scene.tile] = 0
    for food in range(len(STALL_FRAMES)):
        memory.stay[food] = pace + _TICKS * STALL_FRAMES[food]
        memory.find[food] = (food >= DOT) | (food == ENERGIZER) << _ENERGIZER_BIT

    queue[0] = _visit(4 * tables.next[scene.tile, action] + action, arrival=0, lead=FAR, steps=1)
    count = 1
    taken = junctions = 0
    finds = 0  # `memory.find`, shifted up by the steps to each find.
    best = 0  # Of all that is handed on, that with the most steps, and then the most lead.
    while taken < count:
        visit = queue[np.uint64(taken)]
        steps = visit >> _STEPS
        if steps > HORIZON:
            break
        taken += 1
        place = visit >> _PLACE & _FIELD
        tile = place >> 2
        food = state.food[tile]
        leaves = (visit >> _ARRIVAL & _FIELD) + memory.stay[food]
        own_lead = deadline[tile] - leaves
        if own_lead <= 0:
            continue
        deadline[tile] = 0
        lead = min(visit >> _LEAD & _FIELD, own_lead)
        handed_on = _visit(place=0, arrival=leaves, lead=lead, steps=steps + 1)
        best = max(best, handed_on)
        finds |= memory.find[food] << steps
        fork = tables.forks[place]
        junctions += fork.is_junction
        for way in range(3):  # Writing all three is quicker than a branch.
            queue[np.uint64(count + way)] = handed_on + fork.places[way]
        count += fork.count

    farthest = max((best >> _STEPS) - 1, 0)
    best_lead = (best >> _LEAD & _FIELD) * (farthest == HORIZON)
    out[0] = as_feature(farthest == 0)
    out[1] = math.sqrt(junctions) / 2
    out[2] = farthest / HORIZON
    out[3] = near(best_lead / _STEP_TICKS)
    out[4] = _nearness_of_first(finds & ((1 << _ENERGIZER_BIT) - 1))
    out[5] = _nearness_of_first(finds >> _ENERGIZER_BIT)


@trusted_kernel
def _visit(place: int, arrival: int, lead: int, steps: int) -> int:
    return place << _PLACE | arrival << _ARRIVAL | lead << _LEAD | steps << _STEPS


@trusted_kernel
def _nearness_of_first(finds: int) -> float:
    """Return `near` of the steps from the next tile to a find. Bit 1 stands for that tile."""
    return near_steps(count_bits((finds - 1) & ~finds) - 1 if finds else FAR)
