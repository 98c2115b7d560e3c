"""The bitboards agree with plain rules, and the published players score what was published."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import evo
from games.core.moves import legal_moves
from games.core.replay import opening
from games.tetris import Tetris, rules
from games.tetris.agents import Robust
from games.tetris.observers import Bertsekas, Grid, Thiery
from tests.support import plain_tetris as plain
from tests.support.runs import python

STRICT = {"name": "tetris", "strict": True}
WEIGHTS = Robust(game=Tetris()).params(np.zeros(9))


def seen(observer, state):
    rows = np.zeros((observer.rows, len(observer.features)), np.float32)
    observer.observe(state, observer.game.tables(), observer.new_memory(), rows)
    return rows


def position(game, picture, piece):
    state = opening(game, game.tables(), 0)
    for row, line in enumerate(reversed(picture)):
        for column, cell in enumerate(line):
            state.columns[column] |= (cell == "#") << row
    rules.deal(state, game.tables(), "IOSZTJL".index(piece))
    return state


@settings(max_examples=25)
@given(st.integers(4, 16), st.integers(4, 27), st.booleans(), st.integers(0, 2**32 - 1))
@example(16, 27, False, 0)
@example(4, 4, False, 1)
@example(4, 27, True, 2)
def test_games_and_all_they_show_agree_with_plain_rules(width, height, strict, seed):
    game, rng = Tetris(width=width, height=height, strict=strict), random.Random(seed)
    tables = game.tables()
    state, board, lines, tops = opening(game, tables, seed), set(), [], []
    observers = [kind(game=game) for kind in (Thiery, Bertsekas, Grid)]
    options = plain.placements(board, state.piece, width, height, strict)
    while options and len(lines) < 80:
        assert np.flatnonzero(legal_moves(game, state, tables)).tolist() == sorted(options)
        thiery, bertsekas, grid = (seen(one, state) for one in observers)
        for action in rng.sample(sorted(options), min(len(options), 3)):
            after, heights = options[action][0], plain.heights_of(options[action][0], width)
            assert thiery[action].tolist() == plain.nine_features(*options[action], width, height)
            steps = [abs(a - b) for a, b in itertools.pairwise(heights)]
            holes = len(plain.holes_of(after))
            assert bertsekas[action].tolist() == [*heights, *steps, max(heights), holes]
            picture = grid[action].reshape(height, width)[::-1].T
            assert set(map(tuple, np.argwhere(picture))) == after
        best = max(options, key=lambda action: thiery[action] @ WEIGHTS)
        action = best if rng.random() < 0.7 else rng.choice(sorted(options))
        board, _, full = options[action]
        lines.append(len(full))
        tops.append(max(plain.heights_of(board, width)))
        goes_on = game.step(state, tables, action)
        options = plain.placements(board, state.piece, width, height, strict)
        assert goes_on == bool(options)
    stats = np.zeros(4)
    game.measure(state, tables, stats)
    assert stats.tolist() == [sum(lines), len(lines), lines.count(4), np.mean(tops)]


def test_the_pieces_have_their_numbers_of_placements_and_come_equally_often():
    game = Tetris()
    counts = [legal_moves(game, position(game, [], one), game.tables()).sum() for one in "IOSZTJL"]
    assert counts == [17, 9, 17, 17, 34, 34, 34]
    first = np.bincount([opening(game, game.tables(), seed).piece for seed in range(7000)])
    assert first == pytest.approx(np.full(7, 1000), rel=0.1)


@pytest.mark.parametrize(("strict", "legal"), [(False, [0, 7]), (True, [0])])
def test_only_the_lenient_game_lets_a_piece_stick_out_until_rows_vanish(strict, legal):
    game = Tetris(width=4, height=4, strict=strict)
    state = position(game, ["###.", "###.", "#.##"], "I")
    assert np.flatnonzero(legal_moves(game, state, game.tables())).tolist() == legal


def test_four_rows_vanish_at_once():
    game = Tetris(width=5)
    state = position(game, ["#....", *["####."] * 4], "I")
    assert seen(Thiery(game=game), state)[9].tolist() == [1.5, 16, 20, 5, 0, 0, 0, 0, 2]
    game.step(state, game.tables(), 9)
    assert (state.lines, state.tetrises, state.columns[:5].tolist()) == (4, 1, [1, 0, 0, 0, 0])


def test_a_linear_net_with_an_agents_weights_plays_as_well_and_those_can_be_tuned():
    game = STRICT | {"height": 6}
    net = evo.Problem(game=game).policy(np.append(WEIGHTS, 0))
    by_agent = evo.evaluate(game=game, agent="robust", episodes=300)
    assert np.mean(evo.evaluate(net, episodes=300).stats["steps"] == by_agent.stats["steps"]) > 0.8
    run = evo.train(game=game, agent="dellacherie", algo="cem", pop=50, generations=15)
    assert run.summary["test"]["score"] > evo.evaluate(game=game, agent="dellacherie").score


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "lines"),
    [("dellacherie", 2230), ("bcts", 3810), ("dt10", 5150), ("dt20", 4410), ("robust", 5379)],
)
def test_the_published_players_reach_their_scores(agent, lines):
    """600 games have a standard error of 4%."""
    assert evo.evaluate(game=STRICT, agent=agent, episodes=600).score == pytest.approx(
        lines, rel=0.15
    )


def test_its_config_is_checked_without_numba():
    words = ["game=tetris", "game.width=17"]
    program = f"import sys, evo.run; evo.run.main({words}); print('numba' in sys.modules)"
    assert python("-c", program).split()[-1] == "False"
