"""Gymnasium and PettingZoo environments get the same checks, in the same words."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import evo
from tests.support.environments import FOUR, TWO, Scripted, game_of
from tests.support.zoo import Turns, zoo_of

TINY = {"pop": 4, "episodes": 2, "val.episodes": 2, "test.episodes": 2, "generations": 1}
PICTURE = spaces.Box(0, 1, (2, 2, 1))


class Mission(spaces.Space):
    """As MiniGrid's, it does not say whether it can be flattened."""

    def __eq__(self, other):
        return isinstance(other, Mission)


@pytest.fixture(params=["gym", "pettingzoo"])
def train(request):
    def train(**keywords):
        if request.param == "gym":
            return evo.train(**TINY, game=game_of(lambda: Scripted(**keywords)))
        return evo.train(**TINY, game=zoo_of(lambda: Turns((1, 2), **keywords)))

    return train


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"seen": np.array([0, 0, np.nan, 0])}, "observation has nan in entry 2"),
        ({"seen": np.array([0, -np.inf, 0, 0])}, "observation has -inf in entry 1"),
        ({"seen": np.array([0, 1e300, 0, 0])}, r"observation gives 1e\+300 in entry 1"),
        ({"seen": [1]}, r"observation has shape \(1,\), but its space needs \(4,\)"),
        ({"seen": None}, "observation is None"),
        ({"space": PICTURE, "seen": np.full((2, 2, 1), np.nan)}, "observation has nan"),
        ({"space": TWO, "seen": -1}, "observation is -1. It must be a whole number from 0 to 1"),
        (
            {"space": spaces.Dict(x=FOUR), "seen": {"x": [np.nan] * 4}},
            r"observation\['x'\] has nan",
        ),
        ({"info": {"action_mask": [1, 1, 1]}}, r"action_mask has shape \(3,\)"),
    ],
)
def test_a_wrong_value_is_named(train, keywords, words):
    with pytest.raises(evo.PlayError, match=f"The environment's {words}"):
        train(**keywords)


@pytest.mark.parametrize(
    ("space", "words"),
    [
        (None, "`observation_space` is None"),
        (spaces.Box(0, 1, (0,)), "is empty"),
        (Mission(), "cannot take observation: .* so that it gives a Box"),
        (spaces.Dict(image=FOUR, mission=Mission()), r"observation\['mission'\].*\['image'\]\)"),
        (spaces.Tuple([TWO, spaces.Dict(x=spaces.Sequence(TWO))]), r"observation\[1\]\['x'\]"),
    ],
)
def test_a_space_that_no_net_can_take_is_named(train, space, words):
    with pytest.raises(evo.InputError, match=words):
        train(space=space)


def test_the_remedy_for_a_mission_works():
    def make():
        space = spaces.Dict(image=FOUR, mission=Mission())
        environment = Scripted(space, {"image": np.zeros(4), "mission": "get to the goal"})
        return gymnasium.wrappers.FilterObservation(environment, ["image"])

    assert evo.train(**TINY, game=game_of(make)).summary["test"]["score"] == 3


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"pay": lambda *_: (0, np.nan)}, "reward is nan"),
        ({"terminations": None}, "`terminated` is None"),
        ({"truncations": [True, False]}, r"`truncated` is \[True, False\]"),
        ({"info": [1]}, r"info is \[1\]"),
        ({"space": spaces.Dict(observation=FOUR)}, "observation is .* a dict with the key"),
    ],
)
def test_a_wrong_step_of_pettingzoo_is_named(keywords, words):
    with pytest.raises(evo.PlayError, match=f"The environment's {words}"):
        evo.evaluate(game=zoo_of(lambda: Turns(**keywords)), agent="random", episodes=2)


def test_a_measured_scale_is_not_rounded():
    class Far(Scripted):
        def step(self, action):
            self.seen = 123456.789 + self.np_random.normal(0, 0.01, 4)
            return super().step(action)

    game = game_of(lambda: Far(seen=np.full(4, 123456.789)))()
    observer = game.observers[0](game=game, scale=True)
    assert observer.mean == pytest.approx([123456.789] * 4, abs=0.003, rel=0)
