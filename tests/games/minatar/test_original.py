"""Our games beside the original package, which is played only through its public interface."""

import runpy

import numpy as np
import pytest

import evo
from evo import export
from games.core.contract import copy_record
from games.core.replay import opening
from games.minatar import MinAtar, freeway, seaquest
from games.minatar.rules import SIDE, UP
from tests.support.runs import ROOT

minatar = pytest.importorskip("minatar")
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", MinAtar.family_ids)]

RANDOM_SCORES = dict(zip(MinAtar.family_ids, (0.51, 0.39, 0.38, 0.11, 4.13), strict=True))
_MOST_TRIES = 20_000  # Seaquest's two spawns in one step have a chance of 1 in 768, or more.


def original(name, **options):
    environment = minatar.Environment(name, **options)
    environment.seed(1)
    return environment


def board_of(environment):
    return environment.state().transpose(2, 0, 1)


def play_original(name, choose, steps):
    """Return the stats of as many whole episodes as begin within so many steps."""
    environment, episodes = original(name), []
    moves = environment.minimal_action_set()
    while steps > 0:
        environment.reset()
        score, length, is_over = 0, 0, False
        while not is_over and length < MinAtar.max_steps:
            reward, is_over = environment.act(moves[choose(environment)])
            score, length = score + reward, length + 1
        episodes.append((score, length))
        steps -= length
    return dict(zip(("score", "steps"), np.transpose(episodes), strict=True))


def assert_same_means(ours, theirs):
    """Their difference must lie within its 99% interval."""
    for stat, values in theirs.items():
        error = np.sqrt(ours[stat].var() / len(ours[stat]) + ours[stat].var() / len(values))
        assert abs(ours[stat].mean() - values.mean()) <= 2.58 * error, stat


def test_the_random_player_scores_and_lasts_the_same(name):
    game, rng = MinAtar(id=name), np.random.default_rng(0)
    assert list(game.moves) == original(name).minimal_action_set()
    theirs = play_original(name, lambda _: rng.integers(len(game.actions)), 150_000)
    keys = {"game": "minatar", "game.id": name, "agent": "random", "backend": "local"}
    assert_same_means(evo.evaluate(**keys, episodes=5 * len(theirs["score"])).stats, theirs)


def test_an_exported_champion_scores_and_lasts_the_same(name):
    champion = ROOT / f"tests/fixtures/minatar/{name}.npz"
    assert export.main([str(champion), "out=champion.py"]) == 0
    forward = runpy.run_path("champion.py")["forward"]
    theirs = play_original(name, lambda one: np.argmax(forward(board_of(one).ravel())), 50_000)
    ours = evo.evaluate(champion, episodes=5 * len(theirs["score"]), backend="local").stats
    assert_same_means(ours, theirs)
    assert theirs["score"].mean() > 5 * RANDOM_SCORES[name]


def copy_speeds(state, board, waited):
    """Take the speeds of Freeway's cars from the original's board. There are too many to try."""
    for y in range(1, 9):
        ((period, trail),) = np.argwhere(board[freeway.CAR + 1 :, y]) + np.array([1, 0])
        state.periods[y], state.timers[y] = period, period - waited
        state.directions[y] = 1 if (trail + 1) % SIDE == state.columns[y] else -1
    state.board[freeway.CAR + 1 :] = board[freeway.CAR + 1 :]


def careful_move(name, step, state, tables, rng):
    """Return the first move of a random plan that survives, so that episodes get far."""
    for attempt in range(12):
        plan, trial = rng.integers(6, size=4).repeat(3), copy_record(state)
        is_due = name == "seaquest" and (state.divers == seaquest.FULL_LOAD or state.oxygen < 30)
        if attempt == 0 and (is_due or (name == "freeway" and plan[0] % 2)):
            plan[:] = UP
        if all(step(trial, tables, move) for move in plan):
            break
    return int(plan[0])


def test_every_step_is_the_originals_for_some_draw(name):
    game, environment = MinAtar(id=name, protocol="v0"), original(name, sticky_action_prob=0)
    step, tables, rng = game.step, game.tables(), np.random.default_rng(0)
    tables.is_sticky = False
    is_over, best = True, 0
    for _ in range(8000):
        if is_over:
            environment.reset()
            starts = [opening(game, tables, seed) for seed in range(8)]
            for state in starts if name == "freeway" else ():
                copy_speeds(state, board_of(environment), waited=0)
            state = next(one for one in starts if (one.board == board_of(environment)).all())
        move = careful_move(name, step, state, tables, rng)
        reward, is_over = environment.act(move)
        board = board_of(environment)
        for _ in range(_MOST_TRIES):
            after = copy_record(state)
            after.rng = rng.integers(2**63)
            goes_on = step(after, tables, move)
            if name == "freeway" and reward:
                copy_speeds(after, board, waited=1)
            is_same = (goes_on, after.score) == (not is_over, state.score + reward)
            if is_same and (is_over or (after.board == board).all()):
                break
        else:
            pytest.fail(f"No draw gives the original's step {after.steps}.")
        state, best = after, max(best, after.score)
    assert best >= 10
