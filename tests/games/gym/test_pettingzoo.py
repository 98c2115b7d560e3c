"""When a PettingZoo episode ends, who has won it, and which environments are taken."""

import copy
import itertools
import pickle

import numpy as np
import pettingzoo
import pytest

import evo
import games
from evo import tournament
from evo.training.plan import plan_run
from games.pettingzoo import PettingZoo
from tests.support.environments import Scripted, game_of
from tests.support.zoo import AtOnce, Turns, zoo_of

TINY = {"pop": 8, "episodes": 4, "val.episodes": 4, "test.episodes": 20, "generations": 3}


def played(game, actions):
    """Return each side's stats after an episode that takes its actions from an endless list."""
    state = game.new_states(1)[0]
    game.reset(state, None, 0)
    for action in actions:
        branch = copy.deepcopy(state)
        goes_on = game.step(state, None, action)
        assert game.step(branch, None, action) == goes_on
        assert branch.rewards == state.rewards
        if not goes_on:
            break
    both = np.zeros((2, len(game.stats)))
    for side, out in enumerate(both):
        game.measure_side(state, None, side, out)
    return dict(zip(game.stats, both.T.tolist(), strict=True))


@pytest.mark.parametrize("ending", ["terminations", "truncations"])
@pytest.mark.parametrize(("moves", "scores"), [((1, 3), [0, 1]), ((4, 2), [1, 0])])
def test_an_episode_lasts_until_both_players_are_done(moves, scores, ending):
    stats = played(zoo_of(lambda: Turns(moves, **{ending: True}))(), itertools.repeat(0))
    assert (stats["reward"], stats["score"]) == (list(moves), scores)
    assert stats["steps"] == [sum(moves)] * 2


def test_a_player_who_is_done_and_keeps_the_turn_is_named():
    class Stuck(Turns):
        def _was_dead_step(self, action):
            pass

    with pytest.raises(evo.PlayError, match=r"`agent_selection` is 'a'.*_was_dead_step"):
        evo.evaluate(game=zoo_of(lambda: Stuck((1, 3))), agent="random", episodes=2)


@pytest.mark.parametrize(("moves", "rewards"), [((3, 3), [6, 3]), ((1, 3), [2, 4])])
def test_a_parallel_environment_pays_each_round_once(moves, rewards):
    game = zoo_of(lambda: AtOnce(moves))()
    assert played(game, itertools.cycle([1, 0]))["reward"] == rewards


def test_the_second_player_of_a_parallel_environment_does_not_see_the_first_ones_choice():
    game = zoo_of(AtOnce)()
    state = game.new_states(1)[0]
    game.reset(state, None, 0)
    game.step(state, None, 1)
    assert (game.mover(state, None), state.observation) == (1, (0, 0, 0, 0))
    game.step(state, None, 1)
    assert (game.mover(state, None), state.observation) == (0, (1, 1, 0, 0))


def test_an_id_that_is_only_registered_as_parallel_trains_and_travels(monkeypatch):
    spec = pettingzoo.EnvSpec("mine/at_once-v0", "tests.support.zoo:AtOnce")
    with monkeypatch.context() as patch:
        patch.setitem(pettingzoo.parallel_registry, spec.id, spec)
        run = evo.train(**TINY, game={"name": "pettingzoo", "id": "at_once_v0"})
        packed = pickle.dumps(PettingZoo(id="at_once"))
    assert run.config["game"]["id"] == spec.id
    assert run.summary["test"]["stats"]["reward"] == 6
    assert isinstance(pickle.loads(packed).make(), AtOnce)  # A worker has not registered it.


class Together(Turns):
    def _deads_step_first(self):  # Both stay to the end.
        self.terminations = dict.fromkeys("ab", not any(self.left.values()))


def shared(agent, action):
    return 5 * action, 5 * action


def test_players_who_share_their_reward_score_it(capsys):
    game = zoo_of(lambda: Together((2, 2), shared))
    run = evo.train(**TINY, game=game)
    test = run.summary["test"]
    assert run.config["game"]["cooperative"] is True
    assert test["score"] == test["stats"]["reward"] >= 10  # It plays both of its own moves well.
    assert run.history.fitness_mean.iloc[-1] > 1
    assert evo.evaluate(run, episodes=4).milestones() == {}
    assert 1 < test["low"] <= test["score"] <= test["high"]
    games.check_game(run.best.player.game)
    assert tournament.main(["random", "other", "game=pettingzoo", "game.cooperative=true"]) == 2
    assert "is cooperative" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("pay", "cooperative"),
    [
        (shared, True),
        (lambda agent, action: (1, 1) if agent == "a" else (-1, -1), True),  # As in Hanabi.
        (lambda agent, action: (action, -action), False),
        (lambda agent, action: (action, 0) if agent == "a" else (0, action), False),
        (lambda agent, action: (0, 0), None),
    ],
)
def test_random_play_shows_whether_the_reward_is_shared(pay, cooperative):
    assert zoo_of(lambda: Together((1, 1), pay))().cooperative is cooperative


def test_a_shared_reward_that_random_play_never_earns_is_no_draw():
    class Rare(Turns):
        def reset(self, seed=None, options=None):
            super().reset(seed)
            self.pay = lambda agent, action: (seed > 1000 and agent == "a",) * 2

    keys = {"game": zoo_of(Rare), "agent": "random", "episodes": 2}
    with pytest.raises(evo.PlayError, match=r"Give game\.cooperative=true"):
        evo.evaluate(**keys)
    assert evo.evaluate(**keys, **{"game.cooperative": True}).stats["score"].tolist() == [1, 1]
    assert evo.evaluate(**keys, **{"game.cooperative": False}).stats["drawn"].all()


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ({"name": "pettingzoo", "id": "CartPole-v1"}, "is a Gymnasium environment. Give game=gym"),
        ({"name": "pettingzoo", "id": "connect_four_v2"}, "Give classic/connect_four-v3"),
        ({"name": "pettingzoo", "id": "conect_four"}, "Did you mean classic/connect_four-v3"),
        ({"name": "gym", "id": "connect_four_v3"}, "Give game=pettingzoo"),
        ({"name": "gym", "id": "classic/rps-v2"}, "Give game=pettingzoo"),
        (zoo_of(Scripted), "For a gymnasium.Env, use game=gym"),
        (game_of(Turns), "Use game=pettingzoo"),
    ],
)
def test_an_environment_of_another_kind_is_pointed_to_its_game(game, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run({"game": game})
