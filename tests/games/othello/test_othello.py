"""The bitboards agree with plain rules, and the searches with plain minimax."""

import dataclasses
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evo
from evo.rollout.episode import Episode
from evo.training.held_out import plan_evaluation
from evo.training.plan import plan_run
from games import kernel
from games.core.look_ahead import END_VALUE
from games.core.moves import legal_moves
from games.core.replay import opening
from games.othello import Othello, rules
from tests.support import plain_othello as plain
from tests.support.runs import ROOT

pytestmark = pytest.mark.xdist_group("duels")
GAME = Othello()
TABLES = GAME.tables()
SEQUENCES = [4, 12, 56, 244, 1396, 8200, 55_092, 390_216, 3_005_288]


def side_by_side(seed):
    """Yield each position of a random game in both forms, and the last with no mover."""
    rng, state = random.Random(seed), opening(GAME, TABLES, seed)
    board, mover = plain.START, 0
    while mover is not None:
        yield state, board, mover
        action = rng.choice(plain.moves(board, mover))
        board, mover = plain.played(board, mover, action)
        assert GAME.step(state, TABLES, action) == (mover is not None)
    yield state, board, mover


@given(st.integers(0, 2**32 - 1))
def test_random_games_agree_with_plain_rules(seed):
    counts = []
    for state, board, mover in side_by_side(seed):
        counts.append([list(board.values()).count(side) for side in (0, 1)])
        for side in (0, 1):
            assert state.discs[side] == sum(1 << 8 * y + x for y, x in board if board[y, x] == side)
        if mover is not None:
            assert GAME.mover(state, TABLES) == mover
            legal = np.flatnonzero(legal_moves(GAME, state, TABLES))
            assert legal.tolist() == plain.moves(board, mover)
    for side in (0, 1):
        out, lead = np.zeros(6), plain.lead(board, side)
        GAME.measure_side(state, TABLES, side, out)
        score = (np.sign(lead) + 1) / 2
        assert out[:5].tolist() == [score, len(board) - 4, lead > 0, lead == 0, lead]
        assert out[5] == min(count[side] for count in counts[5:])


def expand(states, tables, children, passes):
    count = 0
    for state in states:
        for cell in range(64):
            if rules.holds(state.moves, cell):
                children[count] = state
                goes_on = rules.step(children[count], tables, cell)
                passes[count] = goes_on and children[count].mover == state.mover
                count += 1
    return count


def test_the_counts_of_move_sequences_are_the_published_ones():
    states, waiting, counts = np.array([opening(GAME, TABLES, 0)]), GAME.new_states(0), []
    compiled = kernel(expand)
    for _ in SEQUENCES:
        children, passes = GAME.new_states(9 * len(states)), np.zeros(9 * len(states), bool)
        count = compiled(states, TABLES, children, passes)
        counts.append(
            count + len(waiting)
        )  # For those who wait, this ply is the other side's pass.
        children, passes = children[:count], passes[:count]
        states, waiting = np.concatenate([children[~passes], waiting]), children[passes]
    assert counts == SEQUENCES


def by_result(board, side):
    return END_VALUE * np.sign(plain.lead(board, side))


def assert_searches_as_minimax(player, genome, seed, depth, value, ending):
    episode = Episode(player, genome, 0)
    for state, board, mover in side_by_side(seed):
        if mover is not None and (len(board) % 13 == 0 or len(board) > 59):
            episode.state = state
            children = (plain.played(board, mover, one) for one in plain.moves(board, mover))
            expected = [plain.minimax(*one, mover, depth - 1, value, ending) for one in children]
            found = episode.values()
            assert found[~np.isnan(found)] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("depth", [1, 2, 3])
@settings(max_examples=3)
@given(st.integers(0, 2**32 - 1))
def test_the_heuristic_searches_as_minimax_does(depth, seed):
    keys = {"game": "othello", "agent": "heuristic", "agent.depth": depth}
    policy = plan_evaluation(None, keys).policy
    player = dataclasses.replace(policy.player, opponents=())
    ending = by_result if depth > 1 else plain.weighted
    assert_searches_as_minimax(player, policy.genome, seed, depth, plain.weighted, ending)


@pytest.mark.parametrize(("net", "depth"), [("tuples", 1), ("tuples", 2), ("feedforward", 2)])
def test_a_net_searches_as_minimax_does(net, depth):
    player = plan_run({"game": "othello", "net": net, "agent.depth": depth}).config.player
    policy = evo.Policy(player, np.random.default_rng(0).normal(0, 0.1, player.genes).astype("f4"))

    def value(board, mover):
        owners = [board.get(divmod(cell, 8)) for cell in range(64)]
        return policy.forward([1 if one is None else 2 * (one == mover) for one in owners])[0]

    assert_searches_as_minimax(player, policy.genome, 5, depth, value, by_result)


def test_greedy_flips_the_most_and_chance_breaks_its_ties():
    policy = plan_evaluation(None, {"game": "othello", "agent": "greedy"}).policy
    player = dataclasses.replace(policy.player, opponents=())
    assert len({Episode(player, policy.genome, seed).choice() for seed in range(30)}) == 4
    episode = Episode(player, policy.genome, 0)
    for state, board, mover in side_by_side(1):
        if mover is not None:
            episode.state = state
            counts = {
                one: len(plain.flips(board, mover, divmod(one, 8)))
                for one in plain.moves(board, mover)
            }
            assert counts[episode.choice()] == max(counts.values())


def test_the_shipped_champion_beats_the_heuristic():
    result = evo.evaluate(next(ROOT.glob("experiments/champions/othello_*.npz")), episodes=400)
    assert result.score > 0.85
