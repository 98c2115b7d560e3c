"""What changes from level to level. The figures are the arcade's."""

import numpy as np

from games.contract import Array, new_records

SECOND = 60
"""Frames."""
LAST_CHANGE = 21
"""All later levels are like this one."""
NEVER = 1 << 30

FIELDS = [
    # Speeds, in pixels per 16 frames.
    *((f"{who}_speed", np.int32) for who in ("pacman", "energized", "ghost", "scared", "tunnel")),
    ("scared_frames", np.int32),
    ("boost_dots", np.int32),  # Blinky speeds up with this many dots left, and again with half
    ("fruit_points", np.int32),
    ("idle_frames", np.int32),  # this long without a dot frees a ghost
    ("phase_frames", np.int32, 8),  # scatter, chase, scatter and so on
    ("release_dots", np.int32, 4),  # for each ghost, counted while it is the next to leave
]

_SCARED_SECONDS = (6, 5, 4, 3, 2, 5, 2, 2, 1, 5, 2, 1, 1, 3, 1, 1, 0, 1, 0)
_BOOST_DOTS = (20, 30, 40, 40, 40, 50, 50, 50, 60, 60, 60, 70, 70, 70, 100, 100, 100, 100, 120)
_FRUIT_POINTS = (100, 300, 500, 500, 700, 700, 1000, 1000, 2000, 2000, 3000, 3000, 5000)
# The rest are given by the level from which they hold.
_SPEEDS = {
    1: (16, 18, 15, 10, 8),
    2: (18, 19, 17, 11, 9),
    5: (20, 20, 19, 12, 10),
    21: (18, 18, 19, 19, 10),
}
_PHASE_SECONDS = {1: (7, 20, 7, 20, 5, 20, 5), 2: (7, 20, 7, 20, 5), 5: (5, 20, 5, 20, 5)}
_RELEASE_DOTS = {1: (0, 0, 30, 60), 2: (0, 0, 0, 50), 3: (0, 0, 0, 0)}


def build_levels() -> Array:
    """Return a record for each level, from the first to LAST_CHANGE."""
    levels = new_records(FIELDS, LAST_CHANGE)
    for number in range(1, LAST_CHANGE + 1):
        scared, boost, fruit = (
            column[:number][-1] for column in (_SCARED_SECONDS, _BOOST_DOTS, _FRUIT_POINTS)
        )
        speeds, phases, release = (
            table[max(first for first in table if first <= number)]
            for table in (_SPEEDS, _PHASE_SECONDS, _RELEASE_DOTS)
        )
        idle = (4 if number < 5 else 3) * SECOND
        frames = [seconds * SECOND for seconds in phases] + [NEVER] * (8 - len(phases))
        levels[number - 1] = (*speeds, scared * SECOND, boost, fruit, idle, frames, release)
    return levels
