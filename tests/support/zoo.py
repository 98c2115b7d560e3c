"""Small PettingZoo environments that return what a test tells them to."""

from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from games.pettingzoo import PettingZoo

FOUR = spaces.Box(-1, 1, (4,))


class _Spaces:
    possible_agents = ["a", "b"]
    space = FOUR

    def observation_space(self, agent):
        return self.space

    def action_space(self, agent):
        return spaces.Discrete(2)


class Turns(_Spaces, AECEnv):
    """Each player is done after its number of `moves`. `pay` gives a move's two rewards."""

    metadata = {}

    def __init__(self, moves=(1, 1), pay=None, space=FOUR, seen=(0, 0, 0, 0), info=None, **ending):
        self.moves = dict(zip("ab", moves, strict=True))
        self.pay = pay or (lambda agent, action: (agent == "a", agent == "b"))
        self.space, self.seen, self.info = space, seen, {} if info is None else info
        self.ending = ending or {"terminations": True}

    def reset(self, seed=None, options=None):
        self.seed, self.left = seed, dict(self.moves)
        self.agents, self.agent_selection = ["a", "b"], "a"
        self.rewards, self._cumulative_rewards = {"a": 0, "b": 0}, {"a": 0, "b": 0}
        self.terminations, self.truncations = {"a": False, "b": False}, {"a": False, "b": False}
        self.infos = {"a": self.info, "b": self.info}

    def observe(self, agent):
        return self.seen

    def step(self, action):
        agent = self.agent_selection
        if not self.left[agent]:
            return self._was_dead_step(action)
        paid = dict(zip("ab", self.pay(agent, action), strict=True))
        self.rewards = {one: paid[one] for one in self.agents}
        self.left[agent] -= 1
        if not self.left[agent]:
            for name, value in self.ending.items():
                getattr(self, name)[agent] = value
        self.agent_selection = self.agents[self.agents.index(agent) - 1]
        return self._deads_step_first()


class AtOnce(_Spaces, ParallelEnv):
    """Both choose at once, and each earns its own action plus 1. Each sees the last choices."""

    def __init__(self, moves=(3, 3)):
        self.moves = dict(zip("ab", moves, strict=True))

    def reset(self, seed=None, options=None):
        self.agents, self.round = ["a", "b"], 0
        return dict.fromkeys("ab", (0, 0, 0, 0)), {"a": {}, "b": {}}

    def step(self, actions):
        assert list(actions) == self.agents
        self.round += 1
        done = {agent: self.round == self.moves[agent] for agent in actions}
        self.agents = [agent for agent in actions if not done[agent]]
        seen = dict.fromkeys(actions, (actions.get("a", 0), actions.get("b", 0), 0, 0))
        rewards = {agent: action + 1 for agent, action in actions.items()}
        return seen, rewards, done, dict.fromkeys(actions, False), {one: {} for one in actions}


def zoo_of(make):
    """Return the game whose environments `make()` makes."""
    return type("Made", (PettingZoo,), {"make": lambda self: make()})
