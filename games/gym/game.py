"""A Gymnasium environment under the game contract.

An episode begins with `reset(seed=seed)`, and ends when it is terminated or truncated. Its score is
the sum of the rewards. If `info` has an `action_mask`, only those choices are played.
"""

import contextlib
import copy
import dataclasses
import importlib
import traceback
from typing import Any

import numpy as np

from games.contract import Game, Record
from games.errors import InputError, require_extra, shortened
from games.gym.actions import Actions
from games.gym.checks import checked_reset, checked_space, checked_step
from games.gym.closer import Closer
from games.gym.masks import discrete_mask
from games.gym.observer import Flat
from games.settings import setting

_UNLIMITED_STEPS = 10_000


class Gym(Game):
    """Any Gymnasium environment as a game. A subclass may override `make`.

    Args:
        id: The environment's id. `MODULE:ID` first imports the module that registers it. Without
            a version, it is the newest.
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
        self._spec: Any = None
        try:
            environment = self.make()
        except Exception as error:
            if type(self).make is not Gym.make:
                raise
            raise InputError(f"game.id={self.id} cannot be made: {self._reason(error)}.") from error
        with contextlib.closing(Closer(environment)):
            own_limit = environment.spec and environment.spec.max_episode_steps
            self._limit = self.max_steps or own_limit or _UNLIMITED_STEPS
            self.observation_space = checked_space(environment, "observation_space")
            self.controls = Actions(checked_space(environment, "action_space"))
        vars(self).update(actions=self.controls.names, continuous=not self.controls.is_choice)
        if self._spec and self._spec.version is not None:
            self.id = _with_version(self.id, self._spec)

    @property
    def outside_code(self) -> tuple[Any, dict[str, Any]] | None:
        """The class or function that makes the environment, and the keywords registered with it.

        It is None for a subclass that overrides `make`.
        """
        if type(self).make is not Gym.make:
            return None
        return self._spec.entry_point, self._spec.kwargs

    def make(self) -> Any:
        """Make the environment. Each worker makes one, and resets it for each episode.

        Returns:
            A new `gymnasium.Env`.
        """
        import gymnasium

        self._spec = self._spec or _find_spec(self.id)
        options = copy.deepcopy(self.options or {})  # An environment may change what it is given.
        limit: dict[str, Any] = {"max_episode_steps": self.max_steps, "disable_env_checker": True}
        return gymnasium.make(self._spec, **limit | options)

    def reset(self, state: Record, tables: Record, seed: int) -> None:
        if not hasattr(state, "environment"):
            state.environment = self.make()
            state.closer = Closer(state.environment)
        state.observation, state.info = checked_reset(state.environment.reset(seed=int(seed)))
        state.score = 0.0
        state.steps = 0
        state.terminated = False
        state.truncated = False

    def step(self, state: Record, tables: Record, action: Any) -> bool:
        if self.controls.has_groups and (mask := _mask_in(state.info)) is not None:
            action = self.controls.decode_masked(action, mask)
        else:
            action = self.controls.decode(action)
        outcome = checked_step(state.environment.step(action))
        state.observation, reward, state.terminated, truncated, state.info = outcome
        state.score += reward
        state.steps += 1
        state.truncated = truncated or state.steps >= self._limit
        return not (state.terminated or state.truncated)

    def legal(self, state: Record, tables: Record) -> int:
        everything = (1 << len(self.actions)) - 1
        if self.continuous or (mask := _mask_in(state.info)) is None:
            return everything
        bits = np.packbits(discrete_mask(mask, len(self.actions)), bitorder="little")
        return int.from_bytes(bits.tobytes(), "little") or everything

    def close_state(self, state: Record) -> None:
        """Close the state's environment, if it has one."""
        if hasattr(state, "closer"):
            state.closer.close()
            del state.environment, state.closer

    def _reason(self, error: Exception) -> str:
        """Say why making the environment raised `error`, and where, if the error does not."""
        import gymnasium

        text = str(error).partition(" with kwargs")[0].rstrip(".")
        if isinstance(error, gymnasium.error.Error | ImportError | TypeError):
            return text
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"{place.filename}, line {place.lineno}: {type(error).__name__}: {text}"
        if self.options:
            reason += f". Its game.options are {shortened(self.options)}"
        return reason


def _with_version(name: str, spec: Any) -> str:
    """Return an id in full. One with a module keeps its spelling, which is what may import it."""
    if name.lower().endswith(spec.id.lower()):
        return name
    return f"{name}-v{spec.version}" if ":" in name else str(spec.id)


def _mask_in(info: Any) -> Any:
    return info.get("action_mask") if info else None


def _find_spec(name: str) -> Any:
    """Return a spec that holds its own class, so that workers need not have registered it."""
    import gymnasium
    from gymnasium.envs.registration import load_env_creator

    module, _, name = name.rpartition(":")
    if module:
        importlib.import_module(module)
    spec = gymnasium.spec(_registered_id(name))
    if isinstance(spec.entry_point, str):
        creator: Any = load_env_creator(spec.entry_point)
        return dataclasses.replace(spec, entry_point=creator)
    return spec


def _registered_id(name: str) -> str:
    """Return the id that `name` is in any letter case. Without a version, that is the newest."""
    import gymnasium
    from gymnasium.envs.registration import get_env_id

    versions = {}
    for spec in gymnasium.registry.values():
        if spec.id.lower() == name.lower():
            return spec.id
        if get_env_id(spec.namespace, spec.name, None).lower() == name.lower():
            versions[spec.version or 0] = spec.id
    return versions[max(versions)] if versions else name
