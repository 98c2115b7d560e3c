import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import evo
import evo.envs
from evo import run
from evo.plugins.files import module_hash
from evo.rollout.episode import Episode
from games import ConformanceError, check_game
from games.gym import Gym
from games.gym.actions import Actions
from tests.support.players import forget
from tests.support.tutorial import TINY

OURS = {"evo/Snake-v1": "snake", "evo/2048-v1": "2048", "evo/PacMan-v1": "pacman"}


@pytest.mark.parametrize(
    ("settings", "scale"),
    [
        ({"id": "CartPole-v1"}, False),
        ({"id": "pendulum-v1", "max_steps": 20}, True),
        ({"id": "Blackjack-v1"}, True),
        ({"id": "FrozenLake-v1", "options": {"is_slippery": "false", "map_name": "8x8"}}, False),
    ],
)
def test_a_saved_genome_scores_as_in_a_loop_of_the_users_own(settings, scale):
    done = evo.train(
        **TINY, game={"name": "gym", **settings}, observer={"scale": scale}, generations=2
    )
    policy, saved = evo.load(done), done.config["game"]
    assert bool(policy.meta["observer"]["mean"]) == scale
    env = gymnasium.make(
        saved["id"].replace("pend", "Pend"), saved["max_steps"], **saved["options"] or {}
    )
    for episode in evo.evaluate(policy, episodes=3).table.itertuples():
        (observation, _), total, ends = env.reset(seed=int(episode.seed)), 0, [False]
        while not any(ends):
            observation, reward, *ends, _ = env.step(policy.act(observation))
            total += float(reward)
        assert [total, *ends] == [episode.score, episode.terminated, episode.truncated]


def test_a_scaled_run_resumes_to_the_same_genome_and_keeps_its_options():
    keys = {"game": "gym", "observer.scale": True, **TINY}
    resumed = evo.train(resume=evo.train(**keys, generations=1), generations=6)
    assert resumed.best.fingerprint == evo.train(**keys, generations=6).best.fingerprint
    with pytest.raises(evo.InputError, match=r"game\.options\.sutton_barto_reward was None"):
        evo.train(resume=resumed, **{"game.options.sutton_barto_reward": True})


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(70, start=-5),
        spaces.Box(np.float32([[-1, 2], [0, -np.inf]]), np.float32([[1, 9], [np.inf, np.inf]])),
        spaces.Box(0, 5, (2,), np.int64),
        spaces.MultiBinary((2, 2)),
        spaces.MultiDiscrete([2, 4], start=[1, -1]),
    ],
    ids=str,
)
@given(st.integers(0, 999), st.sampled_from([0, 1, 1000]))
def test_any_outputs_make_an_action_of_the_space(space, seed, size):
    actions = Actions(space)
    outputs = np.random.default_rng(seed).normal(0, size, len(actions.names))
    assert space.contains(actions.decode(outputs.argmax() if actions.is_choice else outputs))


def test_outputs_span_a_box():
    decode = Actions(spaces.Box(2, 6, (3,))).decode
    assert decode(np.array([-99, 0, 99])).tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("game.id=CartPol-v1", "Did you mean: `CartPole`"),
        ("game.id=nowhere:Thing-v0", "No module named 'nowhere'"),
        ("game.options.wings=2", "unexpected keyword argument 'wings'"),
        ("game.options=2", "further keys after a dot"),
        ("observer.mean=[1,2]", "need observer.scale=true"),
    ],
)
def test_mistakes(words, message, capsys):
    assert run.main(["game=gym", "backend=local", words]) == 2
    assert message in capsys.readouterr().err


def test_a_saved_id_imports_no_module(monkeypatch):
    Path("my_poles.py").write_text(
        "import gymnasium\nfrom gymnasium.envs.classic_control import CartPoleEnv\n"
        "gymnasium.register('Poles-v0', CartPoleEnv)"
    )
    monkeypatch.syspath_prepend(".")
    name = "my_poles:Poles-v0"
    done = evo.train(**TINY, game={"name": "gym", "id": name, "max_steps": 9}, generations=1)
    forget()
    del sys.modules["my_poles"], gymnasium.registry["Poles-v0"]
    with pytest.raises(evo.InputError, match=f"add game.id={name}"):
        evo.evaluate(evo.load(done))
    assert "my_poles" not in sys.modules
    assert evo.evaluate(done, game={"id": name}, episodes=2).score <= 9

    Path("my_poles.py").write_text(Path("my_poles.py").read_text() + "\nEDITED = True")
    module_hash.cache_clear()  # As in a new process
    with pytest.raises(evo.InputError, match="game=gym has been edited"):
        evo.train(resume=done, game={"id": name}, generations=2)


def test_another_id_brings_its_own_step_limit():
    done = evo.train(**TINY, game={"name": "gym", "id": "Pendulum-v1"}, generations=1)
    assert done.config["game"]["max_steps"] is None
    assert done.history.steps_mean[0] == 200


def test_the_check_finds_a_wrapper_that_learns_across_episodes():
    class Normalised(Gym):
        def make(self):
            return gymnasium.wrappers.NormalizeObservation(super().make())

    with pytest.raises(ConformanceError, match="must forget earlier episodes"):
        check_game(Normalised)


@pytest.mark.parametrize("name", OURS)
def test_our_games_pass_check_env_without_a_warning(name):
    env = gymnasium.make(f"evo.envs:{name}", render_mode="rgb_array")
    with warnings.catch_warnings(action="error"):
        check_env(env.unwrapped)
    env.reset(seed=0)
    assert len(np.unique(env.render().reshape(-1, 3), axis=0)) > 3


@pytest.mark.parametrize("name", OURS)
def test_an_environment_plays_the_same_episode_as_the_game(name):
    policy = evo.evaluate(game=OURS[name], agent="random", episodes=1).policy
    env, episode = gymnasium.make(name), Episode(policy.player, policy.genome, 5)
    (_, info), total = env.reset(seed=5), 0
    while episode.alive:
        assert np.flatnonzero(info["action_mask"]).tolist() == episode.legal()
        for illegal in np.flatnonzero(info["action_mask"] == 0)[:1]:
            assert env.step(illegal)[1:4] == (0, False, False)
        _, reward, terminated, truncated, info = env.step(action := episode.choice())
        total += reward
        assert (terminated, truncated) == (not episode.step(action), False)
    assert total == info["score"] == episode.stats()["score"]
    with pytest.raises(evo.InputError, match="Expected an action"):
        env.step(7)


def test_a_net_obeys_an_environments_action_mask():
    game = {"name": "gym", "id": "evo.envs:evo/2048-v1"}
    history = evo.train(**TINY, game=game, generations=1).history
    assert history.terminated_mean[0] == 1
