"""A Gymnasium environment under the game contract.

An episode begins with `reset(seed=seed)`, and ends when it is terminated or truncated. Its score is
the sum of the rewards. If `info` has an `action_mask`, only those discrete actions are legal.
"""

import dataclasses
import importlib
from typing import Any

import numpy as np

from games.contract import Game, Record
from games.errors import InputError, require_extra
from games.gym.actions import Actions
from games.gym.observer import Flat
from games.settings import setting

_UNLIMITED_STEPS = 10_000


class Gym(Game):
    """Any Gymnasium environment as a game. A subclass may override `make`.

    Args:
        id: The environment's id. `MODULE:ID` first imports the module that registers it.
        options: Keywords for the environment.
        max_steps: Where an episode is truncated. None is the environment's limit, or else 10,000.

    Raises:
        InputError: If the environment cannot be made, or its action space is not supported.
    """

    id: str = setting("CartPole-v1", imports=True)
    options: dict[str, Any] | None = None
    max_steps: int | None = setting(None, low=1)

    name = "gym"
    stats = ("score", "steps", "terminated", "truncated")
    observers = (Flat,)
    generator = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_extra("gymnasium", f"game={self.name}")
        import gymnasium

        self._spec: Any = None
        try:
            environment = self.make()
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            if type(self).make is not Gym.make:
                raise
            reason = str(error).partition(" with kwargs")[0].rstrip(".")
            raise InputError(f"game.id={self.id} cannot be made: {reason}.") from None
        own_limit = environment.spec and environment.spec.max_episode_steps
        self._limit = self.max_steps or own_limit or _UNLIMITED_STEPS
        self.observation_space = environment.observation_space
        self.controls = Actions(environment.action_space)
        environment.close()
        vars(self).update(actions=self.controls.names, continuous=not self.controls.is_choice)

    def make(self) -> Any:
        """Make the environment. Each worker makes one, and resets it for each episode.

        Returns:
            A new `gymnasium.Env`.
        """
        import gymnasium

        self._spec = self._spec or _find_spec(self.id)
        limit: dict[str, Any] = {"max_episode_steps": self.max_steps, "disable_env_checker": True}
        return gymnasium.make(self._spec, **limit | (self.options or {}))

    def reset(self, state: Record, tables: Record, seed: int) -> None:
        if not hasattr(state, "environment"):
            state.environment = self.make()
        state.observation, state.info = state.environment.reset(seed=int(seed))
        state.score, state.steps, state.terminated, state.truncated = 0.0, 0, False, False

    def step(self, state: Record, tables: Record, action: Any) -> bool:
        outcome = state.environment.step(self.controls.decode(action))
        state.observation, reward, state.terminated, truncated, state.info = outcome
        state.score += float(np.asarray(reward).item())
        state.steps += 1
        state.truncated = truncated or state.steps >= self._limit
        return not (state.terminated or state.truncated)

    def legal(self, state: Record, tables: Record) -> int:
        everything = (1 << len(self.actions)) - 1
        if self.continuous or "action_mask" not in state.info:
            return everything
        return sum(1 << int(a) for a in np.flatnonzero(state.info["action_mask"])) or everything


def _find_spec(name: str) -> Any:
    """Return a spec that holds its own class, so that workers need not have registered it."""
    import gymnasium
    from gymnasium.envs.registration import load_env_creator

    module, _, name = name.rpartition(":")
    if module:
        importlib.import_module(module)
    spec = gymnasium.spec(next((n for n in gymnasium.registry if n.lower() == name.lower()), name))
    if isinstance(spec.entry_point, str):
        creator: Any = load_env_creator(spec.entry_point)
        return dataclasses.replace(spec, entry_point=creator)
    return spec
