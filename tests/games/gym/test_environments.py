"""Environments as users write them, with their mistakes."""

import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv

import evo
from evo.backends.launch import Local, launch
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.policies.kinds import agent_player
from evo.training.listeners.display import speed_text
from games import check_game
from games.core.random_agent import RandomAgent
from games.gym import Gym
from games.gym.actions import Actions
from games.gym.checks import checked_reset, checked_step, observation_check
from tests.support.environments import (
    FOUR,
    TWO,
    Logged,
    Scripted,
    assert_each_closed_in_its_thread,
    game_of,
)
from tests.support.runs import python
from tests.support.tutorial import TINY


def train(make, **keys):
    return evo.train(**TINY | {"generations": 1} | keys, game=game_of(make))


@pytest.mark.parametrize(("scale", "error"), [(False, evo.PlayError), (True, evo.InputError)])
@pytest.mark.parametrize(
    ("seen", "words"),
    [([1], r"shape \(1,\), but its space needs \(4,\)"), ([0, 0, np.nan, 0], "nan in entry 2")],
)
def test_a_wrong_observation_stops_the_run(seen, words, scale, error):
    with pytest.raises(error, match=words):
        train(lambda: Scripted(seen=seen), observer={"scale": scale})


@pytest.mark.parametrize(
    ("space", "sound", "wrong", "words"),
    [
        (FOUR, np.full((1, 4), 7), np.zeros((2, 2)), r"shape \(2, 2\)"),
        (FOUR, [0, 0, 0, 0], None, "is None"),
        (FOUR, [0, 0, 0, 0], [0, [1, 2], 0, 0], "numbers of shape"),
        (spaces.Box(0, 1, (1,)), 0.5, np.inf, "inf in entry 0"),
        (TWO, np.int8(1), -1, "from 0 to 1"),
        (spaces.Discrete(3, start=-1), -1, 0.5, "from -1 to 1"),
        (spaces.MultiDiscrete([2, 3]), np.array([1, 2]), np.array([2, 0]), "whole numbers in"),
        (spaces.MultiBinary(3), [0, 1, 0], [1], r"shape \(1,\)"),
        (spaces.Tuple([TWO, TWO]), (0, 1), (0, 1, 1), "in Tuple"),
        (spaces.Dict(a=FOUR), {"a": [0] * 4}, {"a": [0]}, r"observation\['a'\] has shape"),
        (spaces.Dict(a=TWO), {"a": 0, "b": 9}, {"b": 0}, "in Dict"),
        (FOUR, [0, 0, 0, 0], np.full(4, 1j), "real numbers"),
        (TWO, True, "1", "from 0 to 1"),
        (spaces.MultiBinary(2), [0.0, 1.0], [0, 0.5], "whole numbers"),
        (spaces.Dict(a=spaces.Box(0, 9, (1,), np.uint8)), {"a": [255]}, {"a": [256]}, "uint8"),
        (spaces.Text(2), "ab", "abc", "in Text"),
    ],
)
def test_an_observation_must_fit_its_space(space, sound, wrong, words):
    check = pickle.loads(pickle.dumps(observation_check(space)))
    check(sound)
    with pytest.raises(evo.InputError, match=words):
        check(wrong)


@pytest.mark.parametrize(
    ("check", "outcome", "words"),
    [
        (checked_reset, np.zeros(2), "result of `reset`"),
        (checked_reset, (0, 1), "result of `reset`"),
        (checked_step, (0, 1.0, False, {}), "result of `step`"),
        (checked_step, (0, np.nan, False, False, {}), "reward is nan"),
        (checked_step, (0, None, False, False, {}), "reward is None"),
        (checked_step, (0, [1, 2], False, False, {}), r"reward is \[1, 2\]"),
        (checked_step, (0, 1, None, False, {}), "`terminated` is None"),
        (checked_step, (0, 1, False, [True, False], {}), "`truncated` is"),
        (checked_step, (0, 1, False, False, [1]), "info is"),
    ],
)
def test_a_wrong_result_is_named(check, outcome, words):
    with pytest.raises(evo.InputError, match=words):
        check(outcome)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"space": None}, "`observation_space` is None"),
        ({"actions": 2}, "`action_space` is 2"),
        ({"space": spaces.Box(0, 1, (0,))}, "is empty"),
    ],
)
def test_a_space_that_cannot_be_used_is_named(keywords, words):
    with pytest.raises(evo.InputError, match=words):
        train(lambda: Scripted(**keywords))


def test_numbers_too_large_to_scale_are_named():
    class Diverging(Scripted):
        def step(self, action):
            self.seen = [0, 1e200 * self.steps, 0, 0]
            return super().step(action)

    with np.errstate(over="ignore"), pytest.raises(evo.InputError, match="measure entry 1"):
        train(Diverging, observer={"scale": True})


def test_an_option_that_the_environment_stumbles_over_is_shown():
    with pytest.raises(evo.InputError, match=r"frozen_lake.py, line \d+: KeyError.*map_name"):
        Gym(id="FrozenLake-v1", options={"map_name": "5x5"})


def test_numpy_values_are_sound_results():
    assert checked_step((0, np.float32([2]), np.True_, 0, {})) == (0, 2.0, True, False, {})


@pytest.mark.parametrize(
    ("actions", "mask", "only"),
    [
        (spaces.Discrete(64), np.int8(np.arange(64) == 63), 63),
        (spaces.MultiDiscrete([2, 3], start=[5, 0]), (np.int8([0, 1]), np.int8([0, 0, 1])), [6, 2]),
        (spaces.MultiDiscrete([2, 3]), [False, True, False, True, False], [1, 1]),
    ],
)
def test_only_what_a_mask_allows_is_played(actions, mask, only):
    def reward(action):
        return float(np.array_equal(action, only))

    done = train(lambda: Scripted(actions=actions, info={"action_mask": mask}, reward=reward))
    assert done.history.score_mean[0] == done.summary["test"]["score"] == 3


def test_a_nested_mask_gives_what_gymnasium_samples():
    space = spaces.MultiDiscrete([[2, 3], [2, 2]])
    mask = ((np.int8([0, 1]), np.int8([0, 0, 1])), (np.int8([0, 0]), np.int8([0, 1])))
    for outputs in (np.arange(9.0), np.full(9, -np.inf), np.full(9, np.nan)):
        assert Actions(space).decode_masked(outputs, mask).tolist() == space.sample(mask).tolist()


@pytest.mark.parametrize(
    ("actions", "mask", "words"),
    [
        (TWO, [1], r"action_mask has shape \(1,\)"),
        (TWO, [0, -1e9], "1 for each action that is allowed"),
        (spaces.MultiDiscrete([2, 3]), [1, 1], "or one mask of 5 numbers"),
        (spaces.MultiDiscrete([2, 3]), ([1, 1, 1], [1, 1]), r"shape \(3,\)"),
    ],
)
def test_a_wrong_mask_is_named(actions, mask, words):
    game = game_of(lambda: Scripted(actions=actions, info={"action_mask": mask}))
    with pytest.raises(evo.PlayError, match=words):
        evo.evaluate(game=game, agent="random", episodes=1)


def test_an_ignored_seed_is_reported_once(caplog):
    train(Scripted)
    assert "ignores its seed" not in caplog.text
    keys = {"workers": 3, "test.game.max_steps": 2}
    train(lambda: Scripted(reward=lambda action: action * random.random()), **keys)
    assert caplog.text.count("ignores its seed") == 1


def test_a_run_closes_each_environment_in_its_one_thread(tmp_path):
    keys = {"workers": 3, "generations": 3, "observer.scale": True, "test.game.max_steps": 2}
    train(lambda: Logged(tmp_path), **keys)
    assert assert_each_closed_in_its_thread(tmp_path) < 10


@pytest.mark.parametrize(("trouble", "timeout"), [("error", 100), ("hang", 0.3)])
def test_an_environment_is_closed_after_a_fault(trouble, timeout, tmp_path):
    evo.evaluate(game=game_of(Scripted), agent="random", episodes=1)  # Compiling takes time too.
    game = game_of(lambda: Logged(tmp_path, trouble))
    with pytest.raises(evo.PlayError, match=r"simulator broke|still at work"):
        evo.evaluate(game=game, agent="random", workers=2, backend={"timeout": timeout})
    assert_each_closed_in_its_thread(tmp_path)


def test_an_environment_is_closed_in_the_middle_of_an_episode(tmp_path):
    def interrupt(episodes):
        raise KeyboardInterrupt

    player = agent_player(RandomAgent(game=game_of(lambda: Logged(tmp_path, "endless"))()))
    with pytest.raises(KeyboardInterrupt), launch(Local(), 2) as backend:
        evaluator = Evaluator(backend)
        evaluator.prepare(player)
        evaluator.evaluate(Request(player, np.zeros((1, 0)), np.arange(200, 204)), interrupt)
    assert assert_each_closed_in_its_thread(tmp_path) == 3


ON_RAY = """
import sys, numpy as np
from evo.backends.launch import Ray, launch
from evo.policies.kinds import agent_player
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from games.core.random_agent import RandomAgent
from tests.support.environments import Logged, game_of

def request(trouble):
    player = agent_player(RandomAgent(game=game_of(lambda: Logged(folder, trouble))()))
    return Request(player, np.zeros((1, 0)), np.arange(200, 204))

folder = sys.argv[1]
with launch(Ray(fallback=False), 1) as backend:
    evaluator, endless = Evaluator(backend), request("endless")
    evaluator.evaluate(request(None))
    evaluator.prepare(endless.player)
    try:
        evaluator.evaluate(endless, lambda _: sys.exit())
    except SystemExit:
        pass
"""


@pytest.mark.slow
def test_ray_workers_close_their_environments_even_in_the_middle_of_an_episode(tmp_path):
    python("-c", ON_RAY, str(tmp_path))
    assert assert_each_closed_in_its_thread(tmp_path) == 6


def test_the_check_closes_what_it_makes():
    made, closed = [], []

    class Counted(Scripted):
        def close(self):
            closed.append(self)

    check_game(game_of(lambda: made.append(Counted()) or made[-1]), episodes=2)
    assert sorted(map(id, closed)) == sorted(map(id, made))


@pytest.fixture
def register(monkeypatch):
    def register(name, entry_point, **kwargs):
        spec = gymnasium.envs.registration.EnvSpec(name, entry_point, kwargs=kwargs)
        monkeypatch.setitem(gymnasium.registry, name, spec)

    return register


@pytest.mark.parametrize(
    ("scale", "words"),
    [(False, "as for 4 inputs, but .* for 5 inputs"), (True, "for 4 inputs, but .* has 5")],
)
def test_a_genome_whose_environment_has_gained_an_input_is_not_damaged(scale, words, register):
    register("Grows-v0", Scripted)
    keys = {"game": {"name": "gym", "id": "Grows-v0"}, "observer.scale": scale}
    done = evo.train(**TINY, **keys, generations=1)
    register("Grows-v0", Scripted, space=spaces.Box(-1, 1, (5,)), seen=[0] * 5)
    with pytest.raises(evo.InputError, match=words) as caught:
        evo.load(done.path)
    assert "is damaged" not in str(caught.value)
    with pytest.raises(evo.InputError, match=words):
        evo.train(resume=done.path, generations=2)


def test_an_id_without_a_version_is_the_newest(register):
    for version in (2, 10, 9):
        register(f"mine/Thing-v{version}", Scripted)
    assert Gym(id="mine/thing").id == "mine/Thing-v10"


@pytest.mark.parametrize("name", ["CartPole", "gymnasium.envs:CartPole"])
def test_a_run_saves_the_full_id_and_resumes_with_the_short_one(name):
    game = {"name": "gym", "id": name}
    done = evo.train(**TINY, game=game, generations=1)
    assert done.config["game"]["id"] == done.best.meta["game"]["id"] == f"{name}-v1"
    assert len(evo.train(resume=done, game=game, generations=2).history) == 2


def test_outside_code_is_what_makes_the_environment(register):
    register("Mine-v0", Scripted, seen=[1] * 4)
    assert Gym(id="Mine-v0").outside_code == (Scripted, {"seen": [1] * 4})
    assert Gym().outside_code == (CartPoleEnv, {})
    assert game_of(Scripted)().outside_code is None


def test_any_speed_is_readable():
    texts = [speed_text(speed) for speed in (0.0421, 12.34, 4512.3, 25_340_000)]
    assert texts == ["0.0421", "12.3", "4,512", "25.34 M"]
