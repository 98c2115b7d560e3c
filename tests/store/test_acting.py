"""A loop of `act` and `env.step` plays the very episodes that `evo.evaluate` does."""

import copy
import random

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

import evo
import games
from evo.api import program_code
from evo.config.compose import Composer
from evo.config.players import build_player
from evo.envs import GameEnv
from tests.support.runs import ROOT


class Whole(games.Observer):
    features = ("a", "b", "c", "d")

    def observe(self, state, tables, memory, rows):
        rows[0] = state.worth


class Each(games.Observer):
    features, per_move = ("worth", "move"), True

    def observe(self, state, tables, memory, rows):
        for move, worth in enumerate(state.worth):
            rows[move] = (np.nan, np.nan) if move == state.closed else (worth, move / 4)


class Modest(Each):
    def allowed(self, state, tables, memory, out):
        out[:] = [move not in (state.closed, state.steps % 4) for move in range(4)]


class Position(games.PositionObserver):
    features, observe = Whole.features, Whole.observe


class Picks(games.Game):
    """Its stat `trace` differs if any move does."""

    actions, stats = Whole.features, ("score", "steps", "trace")
    observers = (Whole, Each, Modest)
    length: int = 30

    def reset(self, state, tables, seed):
        state.rng, state.score, state.steps, state.trace = random.Random(seed), 0, 0, 0
        self.deal(state)

    def deal(self, state):
        state.worth = [state.rng.gauss(0, 2) for _ in range(4)]
        state.closed = state.rng.randrange(4)

    def legal(self, state, tables):
        return 0b1111 ^ 1 << state.closed

    def step(self, state, tables, action):
        state.score += state.worth[action]
        state.trace, state.steps = (5 * state.trace + action) % 1_000_003, state.steps + 1
        self.deal(state)
        return state.steps < self.length


class Steers(Picks):
    continuous, observers, max_steps = True, (Whole,), 20

    def step(self, state, tables, action):
        state.score += float(np.dot(state.worth, action))
        state.steps += 1
        self.deal(state)
        return True


class Duel(games.TwoPlayerGame):
    """A side may move twice in a row, and the first may end the game with its first move."""

    actions, stats, observers = Picks.actions, Picks.stats, (Whole, Each, Position)
    noise, generator, length = 0.3, "rng", 30
    deal, legal = Picks.deal, Picks.legal

    def reset(self, state, tables, seed):
        Picks.reset(self, state, tables, seed)
        state.end = 1 if seed % 8 == 1 else 30

    def step(self, state, tables, action):
        return Picks.step(self, state, tables, action) and state.steps < state.end

    def mover(self, state, tables):
        return state.trace % 2

    def measure_side(self, state, tables, side, out):
        out[:] = (state.score > 0) == side, state.steps, state.trace


def untrained(**keys):
    """Return a policy with a random genome."""
    player = build_player(Composer(code=program_code).read(keys), program_code)
    return evo.Policy(player, np.random.default_rng(1).normal(0, 0.5, player.genes).astype("f4"))


def by_observation(policy, env, observation, info):
    return policy.act(observation, info["action_mask"])


def by_environment(policy, env, observation, info):
    return policy.act(env)


def assert_same_episodes(policy, env, choose, episodes=8, **keys):
    expected = evo.evaluate(policy, episodes=episodes, **keys)
    for number, seed in enumerate(expected.seeds):
        observation, info = env.reset(seed=int(seed))
        policy.reset()
        total = 0 if policy.player.game.is_for_two else info["score"]
        ends = [False]
        while not any(ends):
            action = choose(policy, env, observation, info) if info["action_mask"].any() else 0
            observation, reward, *ends, info = env.step(action)
            total += reward
        assert {name: info[name] for name in expected.stats} == {
            name: values[number] for name, values in expected.stats.items()
        }
        assert total == pytest.approx(info["score"])


@pytest.mark.parametrize("choose", [by_observation, by_environment])
@pytest.mark.parametrize("net", ["feedforward", "recurrent"])
@pytest.mark.parametrize(
    ("game", "observer"),
    [(Picks, "whole"), (Picks, "each"), (Picks, "modest"), (Steers, "whole"), (Duel, "whole")],
)
def test_a_net_plays_the_episodes_of_an_evaluation(game, observer, net, choose):
    policy = untrained(game=game, observer=observer, net=net)
    assert_same_episodes(policy, GameEnv(policy), choose)
    assert_same_episodes(policy, GameEnv(game, observer), choose, episodes=2)


@pytest.mark.parametrize(
    "keys",
    [
        {"game": Picks, "agent": "random"},
        {"game": Steers, "agent": "random"},
        {"game": Duel, "observer": "position", "agent.depth": 2},
        {"game": Duel, "observer": "each", "net": "recurrent"},  # Noise picks its next memory.
    ],
)
def test_any_player_plays_from_the_environment_itself(keys):
    policy = untrained(**keys)
    assert_same_episodes(policy, gymnasium.Wrapper(GameEnv(policy)), by_environment)


def test_the_environment_plays_several_opponents_as_an_evaluation_does():
    policy = untrained(game=Duel)
    untrained(game=Duel, observer="each", net="recurrent").save("rival.npz")
    names = ["rival.npz", "random"]
    assert_same_episodes(policy, GameEnv(Duel, opponent=names), by_observation, opponent=names)
    with pytest.raises(evo.InputError, match="has one player"):
        GameEnv(Picks, opponent="random")


def test_the_environment_of_a_policy_has_the_rules_of_its_test():
    keys = {"pop": 4, "episodes": 1, "val.episodes": 1, "test.episodes": 1, "generations": 1}
    policy = evo.train(**keys, game=Picks, test={"game": {"length": 7}}).best
    assert_same_episodes(policy, GameEnv(policy), by_environment, episodes=2)
    env = GameEnv(policy, length=3)
    assert_same_episodes(policy, env, by_environment, episodes=2, game={"length": 3})


def test_a_copy_has_a_memory_of_its_own_and_info_serves_as_a_mask():
    policy = untrained(game=Steers, net="recurrent")
    observation, info = GameEnv(policy).reset(seed=0)
    first = policy.act(observation, info)
    assert np.array_equal(copy.copy(policy).act(observation), first)
    assert not np.array_equal(policy.act(observation), first)
    only_third = {"action_mask": np.array([0, 0, 1, 0])}
    assert untrained(game=Picks).act(observation, only_third) == 2


def test_what_cannot_work_is_refused_with_the_way():
    policy, env = untrained(game=Picks), GameEnv(Picks)
    with pytest.raises(evo.InputError, match=r"Call env\.reset"):
        policy.act(env)
    observation, _ = env.reset(seed=0)
    for keys in ({"game": Picks, "agent": "random"}, {"game": Duel, "observer": "position"}):
        with pytest.raises(evo.InputError, match=r"game's state.*policy\.act\(env\)"):
            untrained(**keys).act(observation)
    for wrong in (observation[:3], (observation, {}), "text"):
        with pytest.raises(evo.InputError, match=r"the 4 numbers .* evo\.envs\.GameEnv\(policy\)"):
            policy.act(wrong)
    for mask in ([1, 1], [0, 1, 2, 3], "mask"):
        with pytest.raises(evo.InputError, match="a 1 or a 0 for each of 4 actions"):
            policy.act(observation, mask)
    with pytest.raises(evo.InputError, match="plays steers, and the environment picks"):
        untrained(game=Steers).act(env)
    with pytest.raises(evo.InputError, match="takes only a GameEnv"):
        policy.act(gymnasium.make("CartPole-v1"))
    with pytest.raises(evo.InputError, match="an environment of its own"):
        GameEnv(untrained(game="gym"))
    for action in (1, [0, 0, 0, np.nan], "text"):
        with pytest.raises(evo.InputError, match="Expected an action"):
            GameEnv(Steers).step(action)


@pytest.mark.parametrize("net", ["feedforward", "recurrent"])
def test_a_net_plays_pettingzoo_with_what_that_gives(net):
    game = {"name": "pettingzoo", "id": "classic/tictactoe-v3"}
    policy = untrained(game=game, net=net)
    policy.save("self.npz")
    expected = evo.evaluate(policy, opponent="self.npz", episodes=2)
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    env.reset(seed=0)
    players = {agent: evo.load("self.npz") for agent in env.agents}
    steps, rewards = 0, {}
    for agent in env.agent_iter():
        observation, rewards[agent], terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else players[agent].act(observation))
        steps += not terminated
    assert expected.stats["steps"].tolist() == [steps, steps]
    assert expected.stats["reward"].tolist() == [rewards[one] for one in env.possible_agents]
    board = observation["observation"]
    assert policy.act(board, np.arange(9) == 5) == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"game": "snake"},
        {"game": "snake", "observer": "space", "game.size": 6},
        {"game": "poles", "game.max_steps": 50},
    ],
)
def test_a_net_plays_our_games_from_observations(keys):
    policy = untrained(**keys)
    assert_same_episodes(policy, GameEnv(policy), by_observation, episodes=2)


@pytest.mark.slow
def test_the_shipped_othello_champion_plays_from_the_environment():
    policy = evo.load(ROOT / "experiments/champions/othello_heuristic.npz")
    assert_same_episodes(policy, GameEnv(policy), by_environment, episodes=2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize("name", ["evo/Othello-v1", "evo/Poles-v1"])
def test_a_game_for_two_and_a_continuous_one_pass_check_env(name):
    check_env(gymnasium.make(name).unwrapped)


def test_a_net_in_plain_python_acts_on_its_own_observer():
    class Linear(evo.Net):
        genes = 2

        def forward(self, genome, inputs):
            return inputs @ genome[:, None]

    policy = untrained(game=Picks, observer="each", net=Linear)
    assert_same_episodes(policy, GameEnv(policy), by_observation, episodes=2)


@pytest.mark.parametrize("choose", [by_observation, by_environment])
@pytest.mark.parametrize("game", [Picks, Duel])
def test_a_net_acts_under_its_running_scale(game, choose):
    policy = untrained(game=game, observer={"name": "each", "scale": "running"})
    policy = evo.Policy(policy.player, policy.genome, statistics=np.float32([1, -1, 9, 0.1, 50]))
    assert_same_episodes(policy, GameEnv(policy), choose, episodes=2)
