import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from games.snake import Snake
from games.snake.rays import Probe, Rays
from games.snake.space import Space
from games.snake.timing import Timing
from games.snake.window import Window
from tests.support.plain_snake import PlainSnake
from tests.support.snake_positions import look, position, side_by_side

GAMES = (st.integers(0, 2**32 - 1), st.sampled_from([4, 7, 10, 64]))


def test_window_of_a_position_worked_by_hand():
    game = Snake(size=6)
    state = position(game, [(1, 1), (1, 2), (2, 2), (3, 2)], (3, 0))
    assert look(Window(game=game), state)[0].tolist() == [
        *(-1, -1, -1, -1, -1),
        *(-1, 0, 0, 0, 1),
        *(-1, 0, 0, 0),
        *(-1, 0, -0.5, -0.5),
        *(-1, 0, 0, 0, 0),
        *(0.25, 0.5),
    ]


@given(*GAMES)
def test_window_agrees_with_the_plain_version(seed, size):
    observer = Window(game=Snake(size=size))
    for _, state, plain in side_by_side(seed, size, 100):
        if plain.ending is None:
            np.testing.assert_array_equal(look(observer, state)[0], np.float32(plain.window()))


@pytest.mark.parametrize("kind", [Rays, Probe, Space, Timing])
@pytest.mark.parametrize(
    ("size", "games", "every"),
    [(4, 30, 1), (5, 20, 1), (8, 8, 2), (10, 8, 3), (12, 3, 7), (63, 1, 211), (64, 1, 211)],
)
def test_the_other_observers_agree_with_the_plain_version(kind, size, games, every):
    observer = kind(game=Snake(size=size, hunger=300))
    plays = [side_by_side(seed, size, 300) for seed in range(games)]
    if size in (4, 8):  # To the last cell.
        plays.append(side_by_side(0, size, 300, lambda plain, _: plain.tour_move()))
    for _, state, plain in itertools.chain(*plays):
        if plain.ending is None and len(plain.moves) % every == 0:
            see = getattr(plain, kind.name)
            expected = [see(action) for action in range(3)] if kind.per_move else [see()]
            np.testing.assert_allclose(look(observer, state), np.float32(expected), atol=1e-6)


def test_timing_finds_the_way_through_a_body_that_is_about_to_leave():
    game = Snake(size=4)
    body = [(0, 0), (1, 0), (1, 1), (1, 2), (1, 3), (2, 3)]  # It cuts the board in two.
    left = look(Timing(game=game), position(game, body, (3, 3)))[0]
    is_reachable_now, half_side = left[2], 2
    assert not is_reachable_now and left[20:].tolist() == [5 / half_side, 1, 2 / 2, 0, 0]


@pytest.mark.parametrize("corner", [0, 61])
def test_space_sees_a_pocket_in_the_corner_of_the_largest_board(corner):
    game, plain = Snake(size=64), PlainSnake(0, 64, 100)
    cells = [(0, 2), (1, 2), (1, 1), (1, 0), (2, 0)]
    plain.body = [(63 - x, 63 - y) for x, y in cells] if corner else cells
    plain.facing = (1, 0) if corner else (-1, 0)
    seen = look(Space(game=game), position(game, plain.body, plain.fruit))
    np.testing.assert_allclose(seen, np.float32([plain.space(action) for action in range(3)]))
    assert seen[:, 2].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("body", "mask_fatal", "mask"),
    [
        ([(0, 0), (1, 0), (2, 0)], True, 0b001),
        ([(0, 0), (1, 0), (2, 0)], False, 0b111),
        ([(0, 0), (1, 0), (1, 1), (0, 1), (0, 2)], True, 0b111),
    ],
)
def test_a_fatal_move_is_allowed_only_when_all_are(body, mask_fatal, mask):
    game = Snake(size=6)
    observer = Space(game=game, mask_fatal=mask_fatal)
    assert (
        observer.allowed(position(game, body, (5, 5)), game.tables(), observer.new_memory()) == mask
    )


@pytest.mark.parametrize("kind", Snake.observers)
@settings(max_examples=12)
@given(*GAMES)
def test_all_four_rotations_look_the_same(kind, seed, size):
    observer = kind(game=Snake(size=size), **{"centred": True} if kind.name == "grid" else {})
    relative = [not name.startswith("head faces") for name in observer.features]
    for game, _, plain in itertools.islice(side_by_side(seed, size, 100), 500):
        if plain.ending is None and len(plain.moves) % 7 == 0:
            cells, views = [plain.fruit, *plain.body], []
            for _ in range(4):
                views.append(look(observer, position(game, cells[1:], cells[0])))
                cells = [(size - 1 - row, column) for column, row in cells]
            views = np.array(views)[..., relative]
            np.testing.assert_array_equal(views[1:], [views[0]] * 3)
