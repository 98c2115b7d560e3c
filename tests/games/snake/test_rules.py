from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.snake import Snake, rules
from tests.support.snake_positions import position, side_by_side, stats_of


def assert_same(game, state, plain):
    assert stats_of(game, state) == plain.stats()
    body = [rules.cell_at(*cell) for cell in plain.body]
    assert [rules.segment(state, index) for index in range(state.length)] == body
    assert set(np.flatnonzero(state.grid == rules.BODY)) == set(body)
    if plain.ending != "won":
        assert list(np.flatnonzero(state.grid == rules.FRUIT)) == [rules.cell_at(*plain.fruit)]


@given(st.integers(0, 2**32 - 1), st.sampled_from([4, 5, 6, 9, 20, 63, 64]), st.integers(1, 120))
def test_agrees_with_the_plain_version_at_every_step(seed, size, hunger):
    for pair in side_by_side(seed, size, hunger):
        assert_same(*pair)


@pytest.mark.parametrize("size", [4, 6, 8])
def test_filling_the_board_wins(size):
    for game, state, plain in side_by_side(size, size, size**2, lambda plain, _: plain.tour_move()):
        assert_same(game, state, plain)
    assert plain.stats()["won"]
    assert plain.stats()["score"] == size**2 - 3


def test_a_game_longer_than_the_ring_of_cells():
    *_, (game, state, plain) = side_by_side(1, 16, 256, lambda plain, _: plain.tour_move())
    assert len(plain.moves) > 2 * rules.RING
    assert_same(game, state, plain)


@pytest.mark.parametrize(("extra", "alive"), [([], True), ([(0, 2)], False)])
def test_only_the_cell_that_the_tail_leaves_is_safe(extra, alive):
    game = Snake(size=6)
    state = position(game, [(1, 1), (2, 1), (2, 2), (1, 2), *extra], (5, 5))
    assert game.step(state, game.tables(), rules.LEFT) == alive
    assert stats_of(game, state)["died_body"] == (not alive)


@pytest.mark.parametrize(("fruit", "starved"), [((5, 0), False), ((0, 5), True)])
def test_a_fruit_on_the_last_step_before_hunger_saves_the_snake(fruit, starved):
    game = Snake(size=8, hunger=3)
    state = position(game, [(2, 0), (1, 0), (0, 0)], fruit)
    alive = [game.step(state, game.tables(), rules.STRAIGHT) for _ in range(3)]
    assert alive == [True, True, not starved]


def test_fruit_is_uniform_over_the_free_cells():
    game = Snake(size=4)
    state, tables, counts = game.new_states(1)[0], game.tables(), Counter()
    for seed in range(13_000):
        game.reset(state, tables, seed)
        counts[int(state.fruit)] += 1
    assert len(counts) == 13
    assert sum((count - 1000) ** 2 / 1000 for count in counts.values()) < 33  # χ², p = 0.001
