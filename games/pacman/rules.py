"""The rules of Pac-Man, close to the arcade's. `docs/pacman.md` gives them in full.

A step is one decision. Pac-Man enters a tile and eats; then the frames of his crossing and his
stall pass, and the ghosts move in them. Within a frame the clocks come first, and then the ghosts
in their order. The frames are not counted one by one: the step jumps from each event to the next.
"""

import numpy as np

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.pacman.ghosts import (
    cross,
    move_ghost,
    place_ghosts,
    release_by_dots,
    release_next,
    reverse_ghosts,
    send_home,
)
from games.pacman.levels import NEVER, SECOND
from games.pacman.state import CLYDE, EATEN, MOST_DEATHS, REVIVING, ROAMING, level_of
from games.pacman.tables import DOT, ENERGIZER, LEFT, NOTHING

ACTIONS = ("up", "right", "down", "left")
STATS = ("score", "steps", "level", "dots", "ghosts_eaten", "deaths")
SURVIVED, DIED, CLEARED = range(3)
HUNGER_FRAMES = 30 * SECOND

STALL_FRAMES = (0, 1, 3)
"""How long he pauses after eating nothing, a dot and an energizer."""

_LIVES = 3
_EXTRA_LIFE_POINTS = 10_000
_POINTS = (0, 10, 50)  # For nothing, a dot and an energizer.
_FIRST_GHOST_POINTS = 200  # Each further ghost on the same energizer doubles it.
_FRUIT_DOTS = (70, 170)  # The fruit appears when this many pellets of a level are eaten.
_FRUIT_FRAMES = 9 * SECOND
_STAT_COUNT = len(STATS)


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Start the episode `seed`, whatever `state` held before."""
    scene = state.scene
    state.rng = seed
    state.steps = state.deaths = 0
    state.is_over = False
    state.died_at[:] = -1
    scene.score = scene.level = scene.dots = scene.ghosts_eaten = 0
    begin_level(state, tables)


@trusted_kernel
def step(state: Record, tables: Record, action: int) -> bool:
    """Play a legal action, and return whether the game goes on."""
    scene = state.scene
    state.steps += 1
    outcome = advance(scene, state.food, tables, action, state, tables.noise)
    if outcome == DIED:
        state.died_at[state.deaths] = scene.tile
        state.deaths += 1
        state.is_over = lives(state) == 0
        if not state.is_over:
            scene.has_died = scene.boost_suspended = True
            _begin_life(scene, tables)
    elif outcome == CLEARED:
        state.is_over = scene.level == tables.last_level
        if not state.is_over:
            begin_level(state, tables)
    return not state.is_over


@trusted_kernel
def legal(state: Record, tables: Record) -> int:
    """Return as bits the directions in which there is no wall."""
    return int(np.int64(tables.exits[state.scene.tile]))


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the STATS into `out`, and after them the place of each of MOST_DEATHS deaths.

    A place is row × width + column, or −1 for a death that has not happened.
    """
    scene = state.scene
    out[0] = scene.score
    out[1] = state.steps
    out[2] = scene.level
    out[3] = scene.dots
    out[4] = scene.ghosts_eaten
    out[5] = state.deaths
    for death in range(MOST_DEATHS):
        tile = state.died_at[death]
        place = tables.row[tile] * tables.width + tables.column[tile] if tile >= 0 else -1
        out[_STAT_COUNT + death] = place


@trusted_kernel
def lives(state: Record) -> int:
    """Return how many lives are left, with the one in play."""
    return int(_LIVES + (state.scene.score >= _EXTRA_LIFE_POINTS) - state.deaths)


@trusted_kernel
def advance(
    scene: Record, food: Array, tables: Record, action: int, rng: Record, noise: int
) -> int:
    """Play a step, and return SURVIVED, DIED or CLEARED. The last two cut the step short.

    Of `food`, shape (MAX_TILES,), only the entered tile changes. `rng` is a record with the
    generator for the ghosts, and a draw below `noise` makes a ghost turn at random.
    """
    scene.tile = tables.next[scene.tile, np.uint32(action)]
    scene.heading = action
    meal = food[scene.tile]
    food[scene.tile] = NOTHING
    _eat(scene, tables, meal)
    if scene.left == 0:
        return CLEARED
    for number in range(4):
        if _is_fatal(scene, tables, number):
            return DIED

    level = level_of(scene, tables)
    speed = level.energized_speed if scene.scared_until < NEVER else level.pacman_speed
    frames, scene.carry = cross(scene.carry, speed)
    end = scene.now + frames + STALL_FRAMES[meal]
    while True:
        clock = min(scene.scared_until, scene.switch_at, scene.release_at)
        # 4 × time + number lets `min` find both when the next ghost is due, and which it is.
        # It is branch-free on purpose.
        first = 4 * NEVER
        for number in range(4):
            first = min(first, 4 * scene.ghosts[number].due + number)
        first_due, first_ghost = first >> 2, first & 3
        scene.now = min(clock, first_due)
        if scene.now > end:
            scene.now = end
            return DIED if end >= scene.starves_at else SURVIVED
        if scene.now == clock:
            _ring_clocks(scene, tables)
        else:
            move_ghost(scene, tables, first_ghost, rng, noise)
            if _is_fatal(scene, tables, first_ghost):
                return DIED


@trusted_kernel
def begin_level(state: Record, tables: Record) -> None:
    """Go on to the next level: refill the maze, and put everyone at their start."""
    scene = state.scene
    scene.level += 1
    scene.left = tables.pellets
    scene.has_died = scene.boost_suspended = False
    for tile in range(tables.padded_tiles):
        state.food[tile] = tables.food[tile]
    _begin_life(scene, tables)


@trusted_kernel
def _begin_life(scene: Record, tables: Record) -> None:
    """Put everyone at their start, and restart the clocks."""
    level = level_of(scene, tables)
    scene.tile = tables.start
    scene.heading = LEFT
    scene.now = scene.carry = scene.phase = scene.chain = scene.fruit_until = 0
    scene.switch_at = level.phase_frames[0]
    scene.release_at = level.idle_frames
    scene.scared_until = NEVER
    scene.starves_at = HUNGER_FRAMES
    place_ghosts(scene, tables)


@trusted_kernel
def _eat(scene: Record, tables: Record, meal: int) -> None:
    """Eat the fruit if it is on his tile, and then `meal`: NOTHING, a DOT or an ENERGIZER."""
    level = level_of(scene, tables)
    if scene.tile == tables.fruit and scene.now < scene.fruit_until:
        _score(scene, level.fruit_points)
        scene.fruit_until = 0
    if meal >= DOT:
        _score(scene, _POINTS[meal])
        scene.dots += 1
        scene.house_dots += 1
        scene.left -= 1
        scene.release_at = scene.now + level.idle_frames
        release_by_dots(scene, tables)
        if tables.pellets - scene.left in _FRUIT_DOTS and tables.fruit >= 0:
            scene.fruit_until = scene.now + _FRUIT_FRAMES
        if meal == ENERGIZER:
            _energize(scene, level.scared_frames)


@trusted_kernel
def _score(scene: Record, points: int) -> None:
    """Add points to the score, which also puts off starving."""
    scene.score += points
    scene.starves_at = scene.now + HUNGER_FRAMES


@trusted_kernel
def _energize(scene: Record, frames: int) -> None:
    """Turn the ghosts back, and scare them for `frames`. On some levels that is 0."""
    reverse_ghosts(scene)
    if frames:
        remaining = scene.scared_until - scene.now if scene.scared_until < NEVER else 0
        scene.switch_at += frames - remaining  # The scatter clock stops meanwhile.
        scene.scared_until = scene.now + frames
        scene.chain = 0
        for number in range(4):
            scene.ghosts[number].scared = scene.ghosts[number].mode not in (EATEN, REVIVING)


@trusted_kernel
def _ring_clocks(scene: Record, tables: Record) -> None:
    """Carry out what is due now: the end of a scare, a change of phase, or a ghost's release."""
    level = level_of(scene, tables)
    if scene.now == scene.scared_until:
        scene.scared_until = NEVER
        for number in range(4):
            scene.ghosts[number].scared = False
    if scene.now == scene.switch_at:
        scene.phase += 1
        scene.switch_at += level.phase_frames[scene.phase]
        reverse_ghosts(scene)
    if scene.now == scene.release_at:
        scene.release_at += level.idle_frames
        if scene.waiting <= CLYDE:
            release_next(scene)
            release_by_dots(scene, tables)


@trusted_kernel
def _is_fatal(scene: Record, tables: Record, number: int) -> bool:
    """Settle a meeting with a ghost, if there is one. Return whether it kills Pac-Man."""
    ghost = scene.ghosts[number]
    if ghost.tile != scene.tile or ghost.mode != ROAMING:
        return False
    if not ghost.scared:
        return True
    _score(scene, _FIRST_GHOST_POINTS << scene.chain)
    scene.chain += 1
    scene.ghosts_eaten += 1
    send_home(scene, tables, number)
    return False
