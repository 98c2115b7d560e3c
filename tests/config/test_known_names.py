"""No error calls something that exists "not known"."""

import pytest

import evo
from evo.config.parts import build
from evo.envs import GameEnv
from evo.plugins.allowed import AllowedCode
from evo.training.plan import plan_run
from evo.viewer.lines import shown_games


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"game": "2048", "observer": "rays"}, "does not fit here (it is for game=snake). Choose"),
        ({"game": "2048", "agent": "astar"}, "does not fit here (it is for game=snake). Choose"),
        ({"game": "gym", "observer": "image"}, "needs a Box of 2 or 3 axes"),
        ({"game": "snake", "observer": "astar"}, "wrong key: there is agent=astar"),
        ({"algo": "conv"}, "wrong key: there is net=conv"),
        ({"game": "poles_best"}, "wrong key: there is experiment=poles_best"),
        ({"experiment": "snake"}, "wrong key: there is game=snake"),
        ({"game": "CartPole-v1"}, "Give game=gym game.id=cartpole-v1"),
        ({"game": "connect_four_v3"}, "Give game=pettingzoo game.id=connect_four_v3"),
        ({"game": "ALE/Pong-v5"}, "game.id=MODULE:ale/pong-v5"),
        ({"game": "othello", "opponent": "astar"}, "no agent of game=othello"),
        ({"game": "snake", "agent": "nobody"}, "agent=nobody is not known"),
    ],
)
def test_a_name_that_does_not_fit_is_said_to_be_what_it_is(keys, words):
    with pytest.raises(evo.InputError) as caught:
        plan_run(keys)
    assert words in str(caught.value)


def test_the_viewer_and_the_environments_know_what_they_cannot_take():
    code = AllowedCode()
    with pytest.raises(evo.InputError, match="game=poles does not fit here"):
        build("game", {"game": {"name": "poles"}}, shown_games(code), code)
    with pytest.raises(evo.InputError, match="observer=lines feeds a search"):
        GameEnv("2048", observer="lines")
    with pytest.raises(evo.InputError, match="render_mode=human is not supported"):
        GameEnv("snake", render_mode="human")
