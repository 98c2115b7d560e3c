import numpy as np
import pytest

import evo
from games.snake import Snake
from games.snake.agents import AStar, Greedy
from tests.support.plain_snake import distances
from tests.support.snake_positions import side_by_side


@pytest.mark.parametrize("size", [4, 5, 6, 7, 8, 9, 10, 11])
def test_hamilton_always_wins_within_a_hunger_of_the_area(size):
    result = evo.evaluate(agent="hamilton", game={"size": size, "hunger": size**2}, episodes=200)
    assert result.stats["won"].all()


@pytest.mark.parametrize("size", [63, 64])
def test_hamilton_fills_the_largest_boards(size):
    assert (
        evo.evaluate(agent="hamilton", game={"size": size, "hunger": size**2}, episodes=1).score
        == size**2 - 3
    )


@pytest.mark.parametrize("size", [5, 9])
def test_astar_and_greedy_order_moves_as_a_plain_search_does(size):
    game = Snake(size=size)
    agents, cut_off = (
        [(agent, agent.new_memory()) for agent in (AStar(game=game), Greedy(game=game))],
        0,
    )
    for _, state, plain in (pair for seed in range(25) for pair in side_by_side(seed, size, 100)):
        if plain.ending:
            continue
        astar, greedy = values = np.zeros((2, 3))
        for (agent, memory), out in zip(agents, values, strict=True):
            agent.decide(state, game.tables(), None, np.zeros(0), memory, out)
        open_cells = {(x, y) for x in range(size) for y in range(size)} - set(plain.body[:-1])
        for action in range(3):
            steps = distances(plain.target(action), open_cells)
            if not plain.is_safe(action):
                assert astar[action] == greedy[action] < -10_000
                continue
            assert greedy[action] == -np.abs(np.subtract(plain.target(action), plain.fruit)).sum()
            cut_off += plain.fruit not in steps
            assert astar[action] == -steps.get(plain.fruit, 8192 - len(steps))
    assert cut_off


def test_hamilton_warns_of_a_hunger_that_is_too_short(caplog):
    evo.evaluate(agent="hamilton", episodes=1)
    assert "allows a lap: 400" in caplog.text
