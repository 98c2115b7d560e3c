"""Games with more actions than a machine word has bits."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
import games
import games.gym
from evo.envs import GameEnv
from evo.rollout.choice import best_action
from evo.rollout.episode import Episode
from games.core.moves import legal_moves
from tests.support.runs import outcome
from tests.support.tutorial import TINY

CELLS = 300


def reset(state, tables, seed):
    state.score, state.steps = 0, 0
    for cell in range(CELLS):
        state.free[cell] = (cell * 7 + seed) % 11 == 0


def step(state, tables, action):
    state.score += action if state.free[action] else -1_000_000
    state.free[action] = 0
    state.steps += 1
    return state.steps < 9


def mark_free(state, tables, out):
    for cell in range(CELLS):
        if state.free[cell]:
            out[cell] = True


def free_bits(state, tables):
    return sum(1 << cell for cell in range(CELLS) if state.free[cell])


def mark_high(state, tables, memory, out):
    for cell in range(150, CELLS):
        out[cell] = state.free[cell]


def measure(state, tables, out):
    out[0], out[1] = state.score, state.steps


def observe(state, tables, memory, rows):
    rows[0, 0] = state.steps / 9


def claiming_game(wrap, legal=mark_free, allowed=None, cells=CELLS):
    """Claim nine free cells. Each scores its number, and one that is not free costs a million."""
    sight = {"features": ("time",), "observe": wrap(observe), "allowed": allowed and wrap(allowed)}
    rules = {"reset": wrap(reset), "step": wrap(step), "measure": wrap(measure)}
    rules |= {"legal": wrap(legal)} if legal else {}
    rules |= {
        "actions": tuple(f"cell {cell}" for cell in range(cells)),
        "state_fields": [("score", "i8"), ("steps", "i8"), ("free", "u1", CELLS)],
        "generator": None,
        "observers": (type("Clock", (games.Observer,), sight),),
    }
    return type("Claim", (games.Game,), rules)


@pytest.mark.slow
@pytest.mark.parametrize("hidden", [[1], [8]], ids=["in lanes", "in rows"])
def test_every_form_of_mask_gives_the_same_legal_play(hidden):
    kinds = [
        claiming_game(games.kernel),
        claiming_game(staticmethod),
        claiming_game(staticmethod, free_bits),
    ]
    runs = [evo.train(**TINY, game=kind, net={"hidden": hidden}, generations=3) for kind in kinds]
    assert not evo.load(runs[0]).player.plain_parts
    assert len({outcome(run)[1] for run in runs}) == 1
    assert runs[0].history.score_mean.min() > 9 * 64  # Never illegal, and not just the low cells.


def test_the_check_agents_episodes_and_environments_keep_to_the_mask():
    kind = claiming_game(games.kernel)
    games.check_game(kind)
    result = evo.evaluate(game=kind, agent="random", episodes=30)
    assert result.stats["score"].min() > 0

    free = [cell for cell in range(CELLS) if (cell * 7 + 4) % 11 == 0]
    episode = Episode(result.policy.player, result.policy.genome, 4)
    assert episode.legal() == free
    assert np.flatnonzero(GameEnv(kind).reset(seed=4)[1]["action_mask"]).tolist() == free
    episode.follow(free[-3:])
    assert episode.legal() == free[:-3]
    with pytest.raises(evo.InputError, match="Move 2 of 2 is not legal"):
        episode.follow([free[0], free[-1]])


def test_an_observer_narrows_the_choice():
    kind = claiming_game(games.kernel, allowed=mark_high)
    games.check_game(kind)
    run = evo.train(**TINY, game=kind, net={"hidden": [8]}, generations=1)
    assert evo.evaluate(run, episodes=20).stats["score"].min() >= 9 * 150


@pytest.mark.parametrize("cells", [63, 64, 65, CELLS])
def test_a_compiled_game_without_legal_stays_compiled(cells):
    game = claiming_game(games.kernel, legal=None, cells=cells)()
    assert not evo.evaluate(game=game, agent="random", episodes=1).policy.player.plain_parts
    assert legal_moves(game, game.new_states(1)[0], game.tables()).tolist() == [True] * cells


def test_a_kernels_number_serves_64_actions_and_no_more():
    def corners(state, tables):
        return np.uint64(1) << np.uint64(63) | np.uint64(1)

    game = claiming_game(games.kernel, corners, cells=64)()
    games.check_game(game)
    assert np.flatnonzero(legal_moves(game, game.new_states(1)[0], game.tables())).tolist() == [
        0,
        63,
    ]
    with pytest.raises(evo.InputError, match=r"write `legal\(state, tables, out\)`"):
        evo.evaluate(game=claiming_game(games.kernel, corners, cells=65), agent="random")


def test_a_compiled_game_with_no_legal_move_is_stopped():
    kind = claiming_game(games.kernel, lambda state, tables, out: None)
    with pytest.raises(evo.PlayError, match="No action is legal"):
        evo.evaluate(game=kind, agent="random", episodes=1)


class OneDoor(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.Discrete(200)

    def reset(self, *, seed=None, options=None):
        self.door = 64 + seed % 100
        return 0, {"action_mask": np.int8(np.arange(200) == self.door)}

    def step(self, action):
        return 0, float(action == self.door), True, False, {}


def test_a_gymnasium_mask_holds_for_hundreds_of_actions():
    kind = type("Doors", (games.gym.Gym,), {"make": lambda self: OneDoor()})
    assert evo.train(**TINY, game=kind, generations=1).summary["test"]["score"] == 1


@given(st.lists(st.tuples(st.floats(width=32), st.booleans()), min_size=1, max_size=200))
def test_the_best_legal_action_wins_and_ties_go_to_the_lowest(pairs):
    values, legal = (np.array(column) for column in zip(*pairs, strict=True))
    standing = np.where(np.isnan(values), -np.inf, values)
    expected = max(np.flatnonzero(legal), key=standing.__getitem__, default=-1)
    assert best_action(values, legal, len(values)) == expected
