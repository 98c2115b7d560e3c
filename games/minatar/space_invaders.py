"""Space Invaders: shoot a block of aliens that marches down and shoots back."""

from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel
from games.minatar.rules import (
    FIRE,
    LAST,
    LEFT,
    NONE,
    RIGHT,
    SIDE,
    Look,
    Rules,
    clear,
    entrance,
    is_inside,
    moved_across,
    whole_numbers,
)

CANNON, ALIEN, GOING_LEFT, GOING_RIGHT, OWN_BULLET, ENEMY_BULLET = range(6)
_COOLDOWN = 5
_SHOT_PERIOD = 10
_SHORTEST_PERIOD = 6
_CELLS = SIDE * SIDE


@trusted_kernel
def start(state: Record) -> None:
    """Begin under a full block that is going left."""
    state.x, state.cooldown, state.aliens = 5, 0, 0
    state.direction = -1
    state.move_period = state.move_timer = 12
    state.shot_timer = _SHOT_PERIOD
    state.board[CANNON, LAST, state.x] = 1
    _refill(state)
    _show_direction(state)


@trusted_kernel
def play(state: Record, move: int) -> None:
    """Move the cannon, the bullets and the aliens, and count the hits."""
    board = state.board
    if move == FIRE and state.cooldown == 0:
        board[OWN_BULLET, LAST, state.x] = 1
        state.cooldown = _COOLDOWN
    board[CANNON, LAST, state.x] = 0
    state.x = moved_across(state.x, move)
    board[CANNON, LAST, state.x] = 1

    _shift_back(board[OWN_BULLET], SIDE)
    _shift_on(board[ENEMY_BULLET], SIDE)
    state.is_over |= board[ENEMY_BULLET, LAST, state.x] | board[ALIEN, LAST, state.x]
    if state.move_timer == 0:
        state.move_timer = min(state.aliens, state.move_period)
        _march(state)
        state.is_over |= board[ALIEN, LAST, state.x]
    if state.shot_timer == 0:
        state.shot_timer = _SHOT_PERIOD
        _shoot(state)
    _count_hits(state)

    state.cooldown = max(state.cooldown - 1, 0)
    state.move_timer -= 1
    state.shot_timer -= 1
    if state.aliens == 0:
        state.move_period = max(state.move_period - 1, _SHORTEST_PERIOD)
        _refill(state)
    _show_direction(state)


@trusted_kernel
def _march(state: Record) -> None:
    """Move the aliens on by a column, or at the edge turn them round and drop them by a row."""
    aliens = state.board[ALIEN]
    if _lowest(aliens, entrance(-state.direction)) >= 0:
        state.direction = -state.direction
        for x in range(SIDE):
            state.is_over |= aliens[LAST, x]
        _shift_on(aliens, SIDE)
    elif state.direction > 0:
        _shift_on(aliens, 1)
    else:
        _shift_back(aliens, 1)


@trusted_kernel
def _shoot(state: Record) -> None:
    """Put a bullet on the lowest alien of the column nearest the cannon. The left wins a tie."""
    for distance in range(SIDE):
        for x in (state.x - distance, state.x + distance):
            y = _lowest(state.board[ALIEN], x) if is_inside(x) else -1
            if y >= 0:
                state.board[ENEMY_BULLET, y, x] = 1
                return


@trusted_kernel
def _count_hits(state: Record) -> None:
    aliens, bullets = state.board[ALIEN].flat, state.board[OWN_BULLET].flat
    hits = 0
    for cell in range(_CELLS):
        hit = aliens[cell] & bullets[cell]
        aliens[cell] ^= hit
        bullets[cell] ^= hit
        hits += hit
    state.score += hits
    state.aliens -= hits


@trusted_kernel
def _lowest(aliens: Array, x: int) -> int:
    """Return the row of a column's lowest alien, or −1."""
    for y in range(LAST, -1, -1):
        if aliens[y, x]:
            return y
    return -1


@trusted_kernel
def _shift_back(channel: Array, distance: int) -> None:
    """Move all of a channel left by 1, or up by SIDE."""
    cells = channel.flat
    for cell in range(_CELLS - distance):
        cells[cell] = cells[cell + distance]
    for cell in range(_CELLS - distance, _CELLS):
        cells[cell] = 0


@trusted_kernel
def _shift_on(channel: Array, distance: int) -> None:
    """Move all of a channel right by 1, or down by SIDE."""
    cells = channel.flat
    for cell in range(_CELLS - 1, distance - 1, -1):
        cells[cell] = cells[cell - distance]
    for cell in range(distance):
        cells[cell] = 0


@trusted_kernel
def _refill(state: Record) -> None:
    for y in range(4):
        for x in range(2, 8):
            state.board[ALIEN, y, x] = 1
            state.aliens += 1


@trusted_kernel
def _show_direction(state: Record) -> None:
    clear(state.board[GOING_LEFT : GOING_RIGHT + 1])
    aliens = state.board[ALIEN].flat
    going = state.board[GOING_RIGHT if state.direction > 0 else GOING_LEFT].flat
    for cell in range(_CELLS):
        going[cell] = aliens[cell]


RULES = Rules(
    channels={
        "cannon": Look("#3FBF8F", 0.9, 0.6, 0.2),
        "alien": None,
        "alien going left": Look("#B48CFF", 0.78, 0.66, 0.24),
        "alien going right": Look("#6FB7FF", 0.78, 0.66, 0.24),
        "own bullet": Look("#E8EEF4", 0.16, 0.55, 0.08),
        "enemy bullet": Look("#FF6B57", 0.2, 0.55, 0.1),
    },
    moves=(NONE, LEFT, RIGHT, FIRE),
    fields=[
        *whole_numbers("x", "cooldown", "aliens", "direction"),
        *whole_numbers("move_period", "move_timer", "shot_timer"),
    ],
    start=start,
    play=play,
)
