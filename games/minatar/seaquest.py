"""Seaquest: shoot fish and submarines, rescue divers, and surface before the oxygen is spent.

`state.things` has a list for each kind of thing, with the oldest first. They act newest first.
"""

import numpy as np

from games.core.contract import Array, Record
from games.core.rng import random_below
from games.jit.kernel import trusted_kernel
from games.minatar.rules import (
    FIRE,
    LAST,
    LEFT,
    MOVES,
    RIGHT,
    SIDE,
    Look,
    Rules,
    clear,
    entrance,
    is_inside,
    mark_with_trail,
    moved_across,
    moved_down,
    random_direction,
    whole_numbers,
)

FRONT, BACK, TRAIL, OXYGEN_GAUGE, DIVER_GAUGE = 0, 1, 3, 7, 8
"""The channels that are no kind of thing."""
OWN_BULLET, ENEMY_BULLET, FISH, SUBMARINE, DIVER = range(5)
"""The kinds."""
_CHANNELS = (2, 4, 5, 6, 9)
"""That of each kind."""
X, Y, DIRECTION, MOVE_TIMER, SHOT_TIMER = range(5)
"""What a list knows of a thing."""
ROOM = 32
"""In each list. At the hardest level an enemy spawns at every step, and stays for 30."""

OXYGEN = 200
FULL_LOAD = 6
_BOTTOM = 8
_COOLDOWN = 5
_SHOT_PERIOD = 10
_DIVER_SPAWN_PERIOD = 30
_DIVER_MOVE_PERIOD = 5


@trusted_kernel
def start(state: Record) -> None:
    """Begin at the surface of an empty sea."""
    state.x, state.y, state.direction = 5, 0, -1
    state.is_surfaced = True
    state.oxygen = OXYGEN
    state.divers = state.cooldown = state.ramps = 0
    state.spawn_period = state.spawn_timer = 20
    state.diver_timer = _DIVER_SPAWN_PERIOD
    state.move_period = 5
    clear(state.things)
    clear(state.counts)
    _paint(state)


@trusted_kernel
def play(state: Record, move: int) -> None:
    """Spawn, move the player and then each kind of thing, and breathe."""
    _spawn(state)
    if move == FIRE and state.cooldown == 0:
        add(state, OWN_BULLET, state.x, state.y, state.direction, 0)
        state.cooldown = _COOLDOWN
    if move in (LEFT, RIGHT):
        state.direction = 1 if move == RIGHT else -1
    state.x = moved_across(state.x, move)
    state.y = moved_down(state.y, move, 0, _BOTTOM)

    _move_own_bullets(state)
    _move_divers(state)
    _move_enemies(state, SUBMARINE)
    _move_enemy_bullets(state)
    _move_enemies(state, FISH)

    state.spawn_timer = max(state.spawn_timer - 1, 0)
    state.diver_timer -= 1
    state.cooldown = max(state.cooldown - 1, 0)
    state.is_over |= state.oxygen <= 0
    if state.y > 0:
        state.oxygen -= 1
    elif not state.is_surfaced:
        _surface(state)
    state.is_surfaced = state.y == 0
    _paint(state)


@trusted_kernel
def add(state: Record, kind: int, x: int, y: int, direction: int, move_timer: int) -> None:
    """Put a new thing at the end of its list."""
    thing = state.things[kind, state.counts[kind]]
    thing[X], thing[Y], thing[DIRECTION] = x, y, direction
    thing[MOVE_TIMER], thing[SHOT_TIMER] = move_timer, _SHOT_PERIOD
    state.counts[kind] += 1


@trusted_kernel
def _remove(state: Record, kind: int, index: int) -> None:
    state.counts[kind] -= 1
    for place in range(index, state.counts[kind]):
        for column in range(SHOT_TIMER + 1):
            state.things[kind, place, column] = state.things[kind, place + 1, column]


@trusted_kernel
def _remove_oldest_on(state: Record, kind: int, other: Array) -> bool:
    """Remove the oldest of a kind in the cell of another thing. Return whether there was one."""
    for index in range(state.counts[kind]):
        if state.things[kind, index, X] == other[X] and state.things[kind, index, Y] == other[Y]:
            _remove(state, kind, index)
            return True
    return False


@trusted_kernel
def _touches(state: Record, thing: Array) -> bool:
    return bool((thing[X] == state.x) & (thing[Y] == state.y))


@trusted_kernel
def _move_on_timer(thing: Array, period: int) -> bool:
    """Count a thing's timer down, or at 0 move it. Return whether it has moved."""
    moves = thing[MOVE_TIMER] == 0
    thing[MOVE_TIMER] = period if moves else thing[MOVE_TIMER] - 1
    thing[X] += thing[DIRECTION] * moves
    return bool(moves)


@trusted_kernel
def _spawn(state: Record) -> None:
    if state.spawn_timer == 0:
        state.spawn_timer = state.spawn_period
        direction, y = random_direction(state), 1 + random_below(state, _BOTTOM)
        kind = SUBMARINE if random_below(state, 3) == 0 else FISH
        if not _has_enemy(state, y, -direction):
            add(state, kind, entrance(direction), y, direction, state.move_period)
    if state.diver_timer == 0:
        state.diver_timer = _DIVER_SPAWN_PERIOD
        direction, y = random_direction(state), 1 + random_below(state, _BOTTOM)
        add(state, DIVER, entrance(direction), y, direction, _DIVER_MOVE_PERIOD)


@trusted_kernel
def _has_enemy(state: Record, y: int, direction: int) -> bool:
    for kind in range(FISH, SUBMARINE + 1):
        for index in range(state.counts[kind]):
            enemy = state.things[kind, index]
            if enemy[Y] == y and enemy[DIRECTION] == direction:
                return True
    return False


@trusted_kernel
def _move_own_bullets(state: Record) -> None:
    for index in range(state.counts[OWN_BULLET] - 1, -1, -1):
        bullet = state.things[OWN_BULLET, index]
        bullet[X] += bullet[DIRECTION]
        hits = _remove_oldest_on(state, FISH, bullet) or _remove_oldest_on(state, SUBMARINE, bullet)
        state.score += hits
        if hits or not is_inside(bullet[X]):
            _remove(state, OWN_BULLET, index)


@trusted_kernel
def _move_divers(state: Record) -> None:
    for index in range(state.counts[DIVER] - 1, -1, -1):
        diver = state.things[DIVER, index]
        has_room = state.divers < FULL_LOAD
        if not (has_room and _touches(state, diver)):
            _move_on_timer(diver, _DIVER_MOVE_PERIOD)
        is_taken = has_room and _touches(state, diver)
        state.divers += is_taken
        if is_taken or not is_inside(diver[X]):
            _remove(state, DIVER, index)


@trusted_kernel
def _move_enemies(state: Record, kind: int) -> None:
    for index in range(state.counts[kind] - 1, -1, -1):
        enemy = state.things[kind, index]
        state.is_over |= _touches(state, enemy)
        is_shot = False
        if _move_on_timer(enemy, state.move_period):
            state.is_over |= _touches(state, enemy)
            is_shot = not _touches(state, enemy) and _remove_oldest_on(state, OWN_BULLET, enemy)
        if kind == SUBMARINE:  # Even one that has just been shot shoots.
            if enemy[SHOT_TIMER] == 0:
                add(state, ENEMY_BULLET, enemy[X], enemy[Y], enemy[DIRECTION], 0)
            enemy[SHOT_TIMER] = enemy[SHOT_TIMER] - 1 if enemy[SHOT_TIMER] else _SHOT_PERIOD
        state.score += is_shot
        if is_shot or not is_inside(enemy[X]):
            _remove(state, kind, index)


@trusted_kernel
def _move_enemy_bullets(state: Record) -> None:
    for index in range(state.counts[ENEMY_BULLET] - 1, -1, -1):
        bullet = state.things[ENEMY_BULLET, index]
        state.is_over |= _touches(state, bullet)
        bullet[X] += bullet[DIRECTION]
        state.is_over |= _touches(state, bullet)
        if not is_inside(bullet[X]):
            _remove(state, ENEMY_BULLET, index)


@trusted_kernel
def _surface(state: Record) -> None:
    """Hand over a diver or a full load for new oxygen, and make the game harder."""
    if state.divers == 0:
        state.is_over = True
        return
    if state.divers == FULL_LOAD:
        state.score += state.oxygen * SIDE // OXYGEN
        state.divers = 0
    state.oxygen = OXYGEN
    state.divers -= 1  # So to −1 after a full load, as in the original.
    if state.spawn_period > 1 or state.move_period > 2:
        state.move_period = max(state.move_period - state.ramps % 2, 2)
        state.spawn_period = max(state.spawn_period - 1, 1)
        state.ramps += 1


@trusted_kernel
def _paint(state: Record) -> None:
    board = state.board
    clear(board)
    board[FRONT, state.y, state.x] = 1
    board[BACK, state.y, state.x - state.direction] = 1  # It never backs into an edge.
    oxygen = state.oxygen * SIDE // OXYGEN
    for x in range(SIDE):
        board[OXYGEN_GAUGE, LAST, x] = x < oxygen
        board[DIVER_GAUGE, LAST, x] = LAST - state.divers <= x < LAST
    for kind in range(len(_CHANNELS)):
        for index in range(state.counts[kind]):
            thing = state.things[kind, index]
            if kind in (OWN_BULLET, ENEMY_BULLET):
                board[_CHANNELS[kind], thing[Y], thing[X]] = 1
            else:
                mark_with_trail(state, _CHANNELS[kind], TRAIL, thing[X], thing[Y], thing[DIRECTION])


RULES = Rules(
    channels={
        "front": Look("#3FBF8F", 1, 0.7, 0.3),
        "back": Look("#2A8262", 1, 0.36, 0.1),
        "own bullet": Look("#E8EEF4", 0.5, 0.16, 0.08),
        "trail": Look("#5D758C", 0.5, 0.1, 0.05),
        "enemy bullet": Look("#FF6B57", 0.5, 0.2, 0.1),
        "fish": Look("#FF9F45", 0.85, 0.5, 0.25),
        "submarine": Look("#FF6B57", 0.94, 0.66, 0.1),
        "oxygen gauge": Look("#6FB7FF", 0.9, 0.6, 0.06),
        "diver gauge": Look("#F2C14E", 0.4, 0.4, 0.2),
        "diver": Look("#F2C14E", 0.56, 0.56, 0.28),
    },
    moves=tuple(range(len(MOVES))),
    fields=[
        *whole_numbers("x", "y", "direction", "is_surfaced", "oxygen", "divers", "cooldown"),
        *whole_numbers("spawn_period", "spawn_timer", "diver_timer", "move_period", "ramps"),
        ("counts", np.int64, (len(_CHANNELS),)),
        ("things", np.int8, (len(_CHANNELS), ROOM, SHOT_TIMER + 1)),
    ],
    start=start,
    play=play,
)
