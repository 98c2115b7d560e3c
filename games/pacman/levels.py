"""What changes from level to level. The figures are the arcade's."""

from collections.abc import Mapping, Sequence

import numpy as np

from games.core.contract import Array, new_records

SECOND = 60
"""The number of frames in a second."""
LAST_CHANGE = 21
"""All later levels are like this one."""
NEVER = 1 << 30
"""A time that no game reaches."""
_PHASES = 8

FIELDS = [
    # Speeds, in pixels per 16 frames.
    ("pacman_speed", np.int32),
    ("energized_speed", np.int32),
    ("ghost_speed", np.int32),
    ("scared_speed", np.int32),
    ("tunnel_speed", np.int32),
    ("scared_frames", np.int32),
    ("boost_dots", np.int32),  # Blinky speeds up with this many dots left, and again with half
    ("fruit_points", np.int32),
    ("idle_frames", np.int32),  # this long without a dot frees a ghost
    ("phase_frames", np.int32, _PHASES),  # scatter, chase, scatter and so on
    ("release_dots", np.int32, 4),  # for each ghost, counted while it is the next to leave
]

# These have a value for each level from the first on. The last value holds for all later levels.
_SCARED_SECONDS = (6, 5, 4, 3, 2, 5, 2, 2, 1, 5, 2, 1, 1, 3, 1, 1, 0, 1, 0)
_BOOST_DOTS = (20, 30, 40, 40, 40, 50, 50, 50, 60, 60, 60, 70, 70, 70, 100, 100, 100, 100, 120)
_FRUIT_POINTS = (100, 300, 500, 500, 700, 700, 1000, 1000, 2000, 2000, 3000, 3000, 5000)
# These are keyed by the level from which they hold. Speeds are in the order of FIELDS.
_SPEEDS = {
    1: (16, 18, 15, 10, 8),
    2: (18, 19, 17, 11, 9),
    5: (20, 20, 19, 12, 10),
    21: (18, 18, 19, 19, 10),
}
_PHASE_SECONDS = {1: (7, 20, 7, 20, 5, 20, 5), 2: (7, 20, 7, 20, 5), 5: (5, 20, 5, 20, 5)}
_RELEASE_DOTS = {1: (0, 0, 30, 60), 2: (0, 0, 0, 50), 3: (0, 0, 0, 0)}


def build_levels() -> Array:
    """Return a record of FIELDS for each level from the first on, shape (LAST_CHANGE,)."""
    levels = new_records(FIELDS, LAST_CHANGE)
    for number, level in enumerate(levels, 1):
        pacman, energized, ghost, scared, tunnel = _in_force(_SPEEDS, number)
        level.pacman_speed = pacman
        level.energized_speed = energized
        level.ghost_speed = ghost
        level.scared_speed = scared
        level.tunnel_speed = tunnel
        level.scared_frames = _listed(_SCARED_SECONDS, number) * SECOND
        level.boost_dots = _listed(_BOOST_DOTS, number)
        level.fruit_points = _listed(_FRUIT_POINTS, number)
        level.idle_frames = (4 if number < 5 else 3) * SECOND
        phases = _in_force(_PHASE_SECONDS, number)
        level.phase_frames[:] = NEVER
        level.phase_frames[: len(phases)] = [seconds * SECOND for seconds in phases]
        level.release_dots[:] = _in_force(_RELEASE_DOTS, number)
    return levels


def _listed(values: Sequence[int], level: int) -> int:
    """Return a level's value, or the last value if the list ends before that level."""
    return values[min(level, len(values)) - 1]


def _in_force(changes: Mapping[int, Sequence[int]], level: int) -> Sequence[int]:
    """Return the values of the last change at or before a level."""
    return changes[max(first for first in changes if first <= level)]
