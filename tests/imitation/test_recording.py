import math

import numpy as np
import pytest

import evo
from evo.config.tree import nest
from evo.imitation.recording import record
from games.snake import Snake, rules
from games.snake.lesson import SnakeLesson
from tests.support.plain_snake import PlainSnake
from tests.support.players import build_player, play

GAME, SEEDS = {"name": "snake", "size": 9}, np.arange(12)


def teacher(**keys):
    player = build_player(nest({"game": GAME, **keys}))
    return evo.Policy(player, np.float32(np.random.default_rng(0).normal(0, 0.4, player.genes)))


def recorded(policy, explore, moves=5000):
    lesson = SnakeLesson(game=policy.player.game, longest=3)
    return record(policy, lesson, SEEDS, explore=explore, moves=moves, progress=lambda count: None)


class Unlengthened(SnakeLesson):
    """Draws no length, so that the fruit falls as in an ordinary episode."""

    prepare = staticmethod(lambda state, tables, memory: None)


@pytest.mark.parametrize(
    "keys",
    [{"agent": "astar"}, {"observer": "space", "net": "recurrent"}, {"observer": "window"}],
    ids=str,
)
def test_rows_are_the_teachers_moves_with_the_labels_of_the_rule_sheet(keys):
    policy = teacher(**keys)
    lesson = Unlengthened(game=policy.player.game)
    data = record(policy, lesson, SEEDS[:4], explore=0, moves=5000, progress=lambda count: None)
    played = play(policy.player, policy.genome[None], SEEDS[:4])[0]
    diagonal = math.hypot(9, 9)
    for seed, stats in enumerate(played):
        plain = PlainSnake(seed, 9, 100)
        for row, label in zip(
            data.features[data.games == seed], data.labels[data.games == seed], strict=True
        ):
            action = int(row[8:11].argmax())
            np.testing.assert_allclose(row, np.float32(plain.probe(action)), atol=1e-6)
            before, after = (
                math.dist(cell, plain.fruit) for cell in (plain.body[0], plain.target(action))
            )
            expected = (diagonal - after) / diagonal if after < before else 0
            assert label == pytest.approx(expected if plain.is_safe(action) else -1)
            plain.step(action)
        assert [plain.stats()[name] for name in Snake.stats] == stats.tolist()


def test_random_moves_bring_deaths_and_a_limit_cuts_games_short():
    astar = teacher(agent="astar")
    assert np.mean(recorded(astar, 0.3).labels == -1) > 3 * np.mean(recorded(astar, 0).labels == -1)
    assert np.bincount(recorded(astar, 0, moves=5).games).tolist() == [5] * 12


@pytest.mark.parametrize(("size", "lengths"), [(31, set(range(3, 21))), (4, set(range(3, 16)))])
def test_start_lengths_cover_their_range_with_a_whole_body(size, lengths):
    game = Snake(size=size)
    lesson, state, seen = SnakeLesson(game=game), game.new_states(1)[0], set()
    for seed in range(1000):
        game.reset(state, game.tables(), seed)
        lesson.prepare(state, game.tables(), lesson.new_memory())
        body = [rules.segment(state, index) for index in range(state.length)]
        assert sorted(body) == np.flatnonzero(state.grid == rules.BODY).tolist()
        assert set(np.diff(body)) <= set(rules.AHEAD)
        assert state.grid[state.fruit] == rules.FRUIT
        seen.add(len(body))
    assert seen == lengths if size == 31 else seen <= lengths
