"""The state of a game of Pac-Man. Times are frames since the life or the level began."""

import numpy as np

from games.core.contract import Record
from games.jit.kernel import trusted_kernel
from games.pacman.levels import LAST_CHANGE
from games.pacman.maze import MAX_TILES

BLINKY, PINKY, INKY, CLYDE = range(4)
ROAMING, EATEN, WAITING, LEAVING, REVIVING = range(5)
"""What a ghost is doing. With the last three it is in the house."""

MOST_DEATHS = 4  # Three lives, and one more.

_GHOST = np.dtype(
    [
        ("due", np.int32),  # when it moves next
        ("tile", np.uint16),
        ("heading", np.uint8),
        ("mode", np.uint8),
        ("carry", np.uint8),  # the sixteenths of a pixel that it is into the next crossing
        ("scared", np.bool_),
        ("reverses", np.bool_),  # whether its next move is back
    ],
    align=True,
)
_SCENE_NUMBERS = (
    "heading",
    "carry",  # as for a ghost
    "score",
    "level",
    "dots",  # dots and energizers eaten in the whole game
    "ghosts_eaten",
    "left",  # dots and energizers left in this level
    "now",
    "phase",  # even is scatter, and odd is chase
    "switch_at",  # when the next phase begins
    "scared_until",  # NEVER while no energizer is at work
    "fruit_until",
    "release_at",  # when a ghost leaves the house for want of dots
    "starves_at",
    "chain",  # ghosts eaten on this energizer
    "waiting",  # the next ghost to leave the house, or 4
    "house_dots",  # dots eaten that count towards its release
    "has_died",  # in this level
    "boost_suspended",  # after a death, Blinky has no extra speed until Clyde is out
)
_NUMBER_FIELDS = [(name, np.int32) for name in _SCENE_NUMBERS]
SCENE = np.dtype([("ghosts", _GHOST, 4), ("tile", np.uint16), *_NUMBER_FIELDS], align=True)
"""The part of the state that a search must copy at every step."""

FIELDS = [
    ("scene", SCENE),
    ("rng", np.uint64),
    ("steps", np.int64),
    ("deaths", np.int64),
    ("is_over", np.bool_),
    ("died_at", np.int16, MOST_DEATHS),
    ("food", np.uint8, MAX_TILES),
]


@trusted_kernel
def level_of(scene: Record, tables: Record) -> Record:
    """Return the figures of the current level."""
    return tables.levels[np.uint32(min(scene.level, LAST_CHANGE) - 1)]
