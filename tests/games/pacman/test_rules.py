"""Each rule, from a position that is set up by hand."""

import collections

import pytest

from games.pacman.levels import NEVER
from games.pacman.state import (
    BLINKY,
    CLYDE,
    EATEN,
    INKY,
    LEAVING,
    PINKY,
    REVIVING,
    ROAMING,
    WAITING,
)
from tests.support.pacman_positions import DOWN, LEFT, RIGHT, SMALL_MAZE, UP, Position

CHASE = 1


def test_the_opening():
    at = Position()
    assert collections.Counter(at.state.food[:300].tolist()) == {0: 56, 1: 240, 2: 4}
    assert (at.where(), at.where(BLINKY), at.cells[at.tables.fruit]) == (
        (13, 23),
        (13, 11),
        (13, 17),
    )
    assert at.scene.heading == at.ghosts[BLINKY].heading == LEFT
    assert at.ghosts["mode"].tolist() == [ROAMING, LEAVING, WAITING, WAITING]
    assert at.tables.corners.tolist() == [[25, -3], [2, -3], [27, 31], [0, 31]]
    tunnel = [cell for cell, slow in zip(at.cells, at.tables.is_tunnel, strict=False) if slow]
    assert tunnel == [(x, 14) for x in (*range(5), *range(23, 28))]


def test_walls_and_the_door_are_illegal_and_he_may_reverse():
    for cell, mask in [((13, 23), 0b1010), ((13, 11), 0b1010), ((6, 5), 0b1111), ((1, 1), 0b0110)]:
        at = Position().pacman(cell)
        assert at.game.legal(at.state, at.tables) == mask


def test_the_tunnel_wraps():
    at = Position().alone().pacman((0, 14))
    at.step(LEFT)
    assert at.where() == (27, 14)


@pytest.mark.parametrize(("food", "points", "frames"), [(0, 0, 8), (1, 10, 9), (2, 50, 8 + 3)])
def test_food_scores_and_stalls(food, points, frames):
    at = Position().alone()
    at.state.food[at.cells.index((12, 23))] = food
    at.step(LEFT)
    assert (at.scene.score, at.scene.now, at.scene.dots) == (points, frames, food > 0)


@pytest.mark.parametrize(
    ("level", "plain", "energized"),
    [(1, 16, 18), (2, 18, 19), (4, 18, 19), (5, 20, 20), (21, 18, 18)],
)
def test_pacmans_speed_with_remainders_carried(level, plain, energized):
    for speed, scared_until in ((plain, NEVER), (energized, 1000)):
        at = Position(level).alone()
        at.scene.scared_until = scared_until
        at.step(*([LEFT, RIGHT] * speed)[:speed])
        assert at.scene.now == 128


@pytest.mark.parametrize(
    ("level", "cell", "scared", "left", "speed"),
    [
        *(
            (level, (4, 5), False, 200, speed)
            for level, speed in [(1, 15), (2, 17), (5, 19), (21, 19)]
        ),
        *((level, (4, 5), True, 200, speed) for level, speed in [(1, 10), (4, 11), (18, 12)]),
        *((level, (2, 14), True, 9, speed) for level, speed in [(1, 8), (2, 9), (5, 10), (22, 10)]),
        *(
            (1, (4, 5), False, left, speed)
            for left, speed in [(21, 15), (20, 16), (11, 16), (10, 17)]
        ),
        *((19, (4, 5), False, left, speed) for left, speed in [(121, 19), (120, 20), (60, 21)]),
    ],
)
def test_blinkys_speed(level, cell, scared, left, speed):
    at = Position(level).alone().ghost(BLINKY, cell, LEFT, wait=5, scared=scared)
    at.scene.left, at.ghosts[BLINKY].carry = left, 0
    at.step(LEFT)
    frames, carry = int(at.ghosts[BLINKY].due) - 5, int(at.ghosts[BLINKY].carry)
    assert frames * speed == 128 + carry and carry < speed


@pytest.mark.parametrize(
    ("number", "pacman", "action", "expected"),
    [
        (BLINKY, (2, 5), LEFT, (5, 5)),
        (BLINKY, (6, 21), UP, (6, 6)),
        (BLINKY, (2, 1), RIGHT, (6, 4)),
        (PINKY, (4, 1), LEFT, (5, 5)),  # 4 ahead is (-1, 1), where Blinky would go up
        (PINKY, (1, 6), DOWN, (6, 6)),  # 4 ahead is (1, 11), where Blinky would go left
        (INKY, (9, 5), RIGHT, (5, 5)),  # Blinky at (26, 5), mirrored through (12, 5)
        (CLYDE, (15, 5), LEFT, (6, 4)),  # 8 tiles is far
        (CLYDE, (16, 1), LEFT, (6, 4)),  # far, so he chases
        (CLYDE, (4, 1), LEFT, (6, 6)),  # near, so he heads for his corner
    ],
)
def test_each_ghosts_target_in_chase(number, pacman, action, expected):
    at = Position().alone().pacman(pacman).ghost(BLINKY, (26, 5), UP, wait=99)
    at.ghost(number, (6, 5), LEFT, wait=7).scene.phase = CHASE
    at.step(action)
    assert at.where(number) == expected


@pytest.mark.parametrize(
    ("number", "heading", "expected"),
    [(BLINKY, UP, (7, 5)), (PINKY, UP, (6, 4)), (INKY, RIGHT, (6, 6)), (CLYDE, UP, (5, 5))],
)
def test_in_scatter_each_aims_at_its_corner_and_never_reverses(number, heading, expected):
    at = Position().alone().ghost(number, (6, 5), heading, wait=7)
    at.step(LEFT)
    assert at.where(number) == expected


@pytest.mark.parametrize(
    ("heading", "pacman", "expected"),
    [(UP, (3, 1), (6, 4)), (DOWN, (4, 8), (5, 5)), (DOWN, (10, 8), (6, 6))],
)
def test_ties_go_up_left_down_right(heading, pacman, expected):
    at = Position().alone().pacman(pacman).ghost(BLINKY, (6, 5), heading, wait=7)
    at.scene.phase = CHASE
    at.step(LEFT)
    assert at.where(BLINKY) == expected


@pytest.mark.parametrize(("suspended", "expected"), [(False, (5, 5)), (True, (7, 5))])
def test_boosted_blinky_does_not_scatter(suspended, expected):
    at = Position().alone().pacman((2, 5)).ghost(BLINKY, (6, 5), UP, wait=7)
    at.scene.left, at.scene.boost_suspended = 20, suspended
    at.step(LEFT)
    assert at.where(BLINKY) == expected


@pytest.mark.parametrize(
    ("noise", "scared", "share"),
    [(0, False, 0), (0.3, False, 0.2), (1, False, 2 / 3), (0, True, 2 / 3)],
)
def test_noise_and_fear_pick_any_exit_but_back(noise, scared, share):
    taken = collections.Counter()
    for seed in range(400):
        at = Position(seed=seed, ghost_noise=noise).alone().ghost(PINKY, (6, 5), UP, 7, scared)
        at.step(LEFT)
        taken[at.where(PINKY)] += 1
    assert (6, 6) not in taken
    assert 1 - taken[6, 4] / 400 == pytest.approx(share, abs=0.07)


def test_a_ghost_turns_back_in_a_dead_end():
    at = Position(maze=SMALL_MAZE).ghost(BLINKY, (7, 5), DOWN, wait=7)
    at.step(LEFT)
    assert at.where(BLINKY) == (7, 4)


@pytest.mark.parametrize(
    ("level", "seconds"),
    [(1, [7, 20, 7, 20, 5, 20, 5]), (4, [7, 20, 7, 20, 5]), (5, [5, 20, 5, 20, 5])],
)
def test_the_scatter_clock(level, seconds):
    at = Position(level)
    first = int(at.scene.switch_at)
    at.alone().ghost(BLINKY, (3, 5), LEFT, wait=10**6).scene.switch_at = first
    for phase in range(len(seconds)):
        at.ghosts[BLINKY].reverses = False
        began = at.pace(lambda: at.scene.phase > phase)  # noqa: B023
        assert began < 60 * sum(seconds[: phase + 1]) <= at.scene.now
        assert at.ghosts[BLINKY].reverses
    assert at.scene.phase % 2 == CHASE and at.scene.switch_at > NEVER


@pytest.mark.parametrize(("level", "seconds"), [(1, 6), (5, 2), (14, 3), (17, 0), (18, 1), (25, 0)])
def test_an_energizer_reverses_and_scares_them_and_stops_the_clock(level, seconds):
    at = Position(level, levels=30).alone((12, 23)).ghost(BLINKY, (3, 5), LEFT, wait=7)
    at.scene.switch_at = 5000
    at.step(LEFT)
    assert at.where(BLINKY) == (4, 5)
    assert at.ghosts[BLINKY].scared == (seconds > 0)
    assert at.scene.switch_at == 5000 + 60 * seconds
    if seconds:
        at.ghosts[BLINKY].due = NEVER
        assert at.pace(lambda: not at.ghosts[BLINKY].scared) < 60 * seconds <= at.scene.now


def test_ghosts_double_in_worth_until_the_next_energizer():
    at = Position().alone((2, 5), (7, 5)).pacman((1, 5))
    for number in range(4):
        at.ghost(number, (3 + number, 5), LEFT, wait=999)
    scores = [(at.step(RIGHT), int(at.scene.score))[1] for _ in range(5)]
    assert scores == [50, 250, 650, 1450, 3050]
    at.ghost(BLINKY, (7, 5), LEFT, wait=999).step(RIGHT)  # He eats first, and then meets it.
    assert (at.scene.score, at.scene.ghosts_eaten, at.state.deaths) == (3300, 5, 0)


def test_an_eaten_ghost_is_harmless_goes_home_fast_and_comes_out_unscared():
    at = Position().alone((5, 5)).pacman((4, 5)).ghost(PINKY, (5, 5), LEFT)
    at.step(RIGHT)
    assert at.ghosts[PINKY].mode == EATEN
    at.pacman((8, 5)).pace(lambda: at.ghosts[PINKY].mode == REVIVING)
    assert at.ghosts[PINKY].due == 14 * 4 + 64
    at.pace(lambda: at.ghosts[PINKY].mode == ROAMING)
    assert not at.ghosts[PINKY].scared and at.scene.scared_until < NEVER and not at.state.deaths


@pytest.mark.parametrize(("cell", "wait"), [((12, 23), 1), ((12, 23), 99), ((11, 23), 8)])
def test_no_one_slips_through(cell, wait):
    at = Position().alone().ghost(BLINKY, cell, RIGHT, wait)
    at.step(LEFT)
    assert at.state.deaths == 1 and at.cells[at.state.died_at[0]] == (12, 23)


@pytest.mark.parametrize(
    ("level", "died", "dots"),
    [(1, 0, [0, 30, 90]), (2, 0, [0, 0, 50]), (3, 0, [0, 0, 0]), (3, 1, [7, 17, 32])],
)
def test_ghosts_leave_by_dots(level, died, dots):
    at, left_at, began = Position(level), {}, 0
    if died:
        at.ghost(BLINKY, (12, 23), RIGHT).step(LEFT)
    for eaten in range(95):
        for number in (PINKY, INKY, CLYDE):
            if at.ghosts[number].mode == LEAVING and number not in left_at:
                left_at[number] = eaten
                assert at.ghosts[number].due - began == (48 if number == PINKY else 80)
        at.ghosts["due"], began = NEVER, int(at.scene.now)
        at.state.food[[at.cells.index((x, 23)) for x in (12, 13)]] = 1
        at.step((LEFT, RIGHT)[eaten % 2])
    assert list(left_at.values()) == dots


@pytest.mark.parametrize(("level", "seconds"), [(4, 4), (5, 3)])
def test_a_while_without_a_dot_frees_the_next(level, seconds):
    at = Position(level).alone()
    at.scene.waiting, at.scene.has_died = INKY, True
    for turn, number in enumerate((INKY, CLYDE), 1):
        at.pace(lambda: at.ghosts[number].mode == LEAVING)  # noqa: B023
        assert at.ghosts[number].due == turn * 60 * seconds + 80
        at.ghosts[number].due = NEVER


@pytest.mark.parametrize("eaten", [69, 70, 170])
@pytest.mark.parametrize(("level", "points"), [(1, 100), (4, 500), (12, 3000), (20, 5000)])
@pytest.mark.parametrize("delay", [500, 540])
def test_fruit(eaten, level, points, delay):
    at = Position(level).alone().pacman((11, 17)).keep_food((12, 17))
    at.scene.left, at.scene.score = 244 - eaten + 1, 0
    at.step(RIGHT)
    at.scene.now, at.scene.release_at = delay, NEVER
    at.step(RIGHT, LEFT, RIGHT)
    assert at.scene.score == 10 + points * (eaten != 69 and delay < 540)


def test_a_death_keeps_the_dots_and_resets_the_rest():
    at = Position().pacman((3, 5)).ghost(BLINKY, (2, 5), RIGHT)
    at.scene.phase, at.scene.fruit_until = 3, 500
    assert at.step(LEFT)
    assert (at.where(), at.where(BLINKY), at.scene.left) == ((13, 23), (13, 11), 243)
    assert (at.scene.phase, at.scene.switch_at, at.scene.fruit_until) == (0, 420, 0)
    assert at.ghosts["mode"].tolist() == [ROAMING, WAITING, WAITING, WAITING]


def test_blinkys_boost_waits_until_clyde_is_out():
    at = Position().ghost(BLINKY, (12, 23), RIGHT)
    at.step(LEFT)
    at.alone().scene.waiting = CLYDE
    at.pace(lambda: not at.scene.boost_suspended)
    assert at.ghosts[CLYDE].mode == ROAMING and 320 <= at.scene.now < 330


@pytest.mark.parametrize(("score", "lives"), [(9_980, 3), (10_000, 4), (50_000, 4)])
def test_three_lives_and_one_more_at_10000(score, lives):
    at = Position()
    at.scene.score = score
    alive = [at.ghost(BLINKY, (12, 23), RIGHT).step(LEFT) for _ in range(lives)]
    assert alive == [True] * (lives - 1) + [False]


def test_thirty_seconds_without_eating_cost_a_life():
    at = Position().alone()
    at.step(*[LEFT, RIGHT] * 112)
    assert not at.state.deaths
    at.step(LEFT)
    assert at.state.deaths == 1


def test_levels_repeat_up_to_the_last():
    at = Position(levels=2)
    assert at.clear_level() and (at.scene.level, at.scene.left) == (2, 244)
    assert not at.clear_level() and (at.scene.level, at.state.deaths) == (2, 0)
