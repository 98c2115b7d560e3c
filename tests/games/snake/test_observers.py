import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from games.snake import Snake
from games.snake.window import Window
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


@pytest.mark.parametrize("kind", Snake.observers)
@settings(max_examples=12)
@given(*GAMES)
def test_all_four_rotations_look_the_same(kind, seed, size):
    observer = kind(game=Snake(size=size))
    for game, _, plain in side_by_side(seed, size, 100):
        if plain.ending is None and len(plain.moves) % 7 == 0:
            cells, views = [plain.fruit, *plain.body], []
            for _ in range(4):
                views.append(look(observer, position(game, cells[1:], cells[0])))
                cells = [(size - 1 - row, column) for column, row in cells]
            np.testing.assert_array_equal(views[1:], [views[0]] * 3)
