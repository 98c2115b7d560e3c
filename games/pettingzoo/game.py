"""A PettingZoo environment of the AEC kind under the contract for two players.

Side 0 is the first of its `possible_agents`. The side with the higher sum of rewards has won.
"""

import contextlib
import copy
import importlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from games.contract import Array, Film, Observer, Record
from games.errors import InputError, require_extra, suggest
from games.gym.checks import checked_numbers, finite_number
from games.gym.closer import Closer
from games.gym.filming import film
from games.gym.masks import discrete_mask
from games.pettingzoo.copyable import Copyable
from games.settings import setting
from games.two_players import DRAWN, LOST, WON, TwoPlayerGame

_MOST_LEVELS = 16


class Seen(Observer):
    """The mover's observation, flattened. One with three axes has its channels put first."""

    name = "flat"

    def __post_init__(self) -> None:
        super().__post_init__()
        from gymnasium import spaces

        space = self.game.observation_space
        self._size = spaces.flatdim(space)
        self._is_picture = isinstance(space, spaces.Box) and len(space.shape) == 3
        if self._is_picture:
            height, width, channels = space.shape
            self.shape = (channels, height, width)
            if (
                space.dtype.kind in "biu"
                and space.low.min() >= 0
                and space.high.max() < _MOST_LEVELS
            ):
                self.levels = int(space.high.max()) + 1

    @property
    def features(self) -> tuple[str, ...]:
        if not self._is_picture:
            return tuple(f"observation[{index}]" for index in range(self._size))
        return tuple(
            f"observation[{y}, {x}, {channel}]" for channel, y, x in np.ndindex(self.shape)
        )

    def observe(self, state: Record, tables: Record, memory: Record, rows: Array) -> None:
        from gymnasium import spaces

        space = self.game.observation_space
        if self._is_picture:
            picture = checked_numbers(state.observation, space.shape, "observation")
            rows[0] = picture.reshape(space.shape).transpose(2, 0, 1).ravel()
        else:
            rows[0] = spaces.flatten(space, state.observation)


class PettingZoo(TwoPlayerGame):
    """A turn-based PettingZoo environment for two players. A subclass may override `make`.

    Args:
        id: Its name in PettingZoo's registry, such as "classic/connect_four-v3". The family and the
            version may be left out. `MODULE:ID` first imports the module that registers it.
        options: Keywords for the environment.
        max_steps: An episode is cut off, and measured, after this many steps.
        noise: The chance that a player's move is replaced by a random legal one.

    Raises:
        InputError: If the environment cannot be made, or is not of this kind.
    """

    id: str = setting("classic/connect_four-v3", imports=True)
    options: dict[str, Any] | None = None
    noise: float = 0.0

    name = "pettingzoo"
    stats = ("score", "steps", "won", "drawn", "reward")
    observers = (Seen,)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_extra("pettingzoo", f"game={self.name}")
        if type(self).make is PettingZoo.make and ":" not in self.id:
            self.id = _registered_id(self.id)
        with contextlib.closing(Closer(environment := self._made())):
            self._read_spaces(environment)
            metadata = getattr(environment, "metadata", {})
        self._renders = "rgb_array" in metadata.get("render_modes", ())
        self.steps_per_second = metadata.get("render_fps")

    def make(self) -> Any:
        """Make the environment. Each worker makes one, and resets it for each episode.

        Returns:
            A new `pettingzoo.AECEnv`.
        """
        import pettingzoo

        module, _, name = self.id.rpartition(":")
        if module:
            importlib.import_module(module)
        return pettingzoo.make("aec", _registered_id(name), **copy.deepcopy(self.options or {}))

    def reset(self, state: Record, tables: Record, seed: int) -> None:
        if not hasattr(state, "environment"):
            state.environment = Copyable(self.make)
        state.environment.reset(int(seed))
        state.rewards, state.steps = [0.0, 0.0], 0
        self._look(state)

    def step(self, state: Record, tables: Record, action: int) -> bool:
        state.environment.step(self._first_action + int(action))
        environment = state.environment.live
        state.steps += 1
        rewards = environment.rewards
        for side, agent in enumerate(self._agents):
            state.rewards[side] += finite_number(rewards.get(agent, 0.0), "reward")
        if any(environment.terminations.values()) or any(environment.truncations.values()):
            return False
        self._look(state)
        return True

    def legal(self, state: Record, tables: Record, out: Array) -> None:
        allowed = True if state.mask is None else discrete_mask(state.mask, len(out))
        out[:] = allowed if np.any(allowed) else True

    def mover(self, state: Record, tables: Record) -> int:
        return int(state.mover)

    def measure_side(self, state: Record, tables: Record, side: int, out: Array) -> None:
        lead = state.rewards[side] - state.rewards[1 - side]
        score = WON if lead > 0 else DRAWN if lead == 0 else LOST
        out[:] = score, state.steps, lead > 0, lead == 0, state.rewards[side]

    def close_state(self, state: Record) -> None:
        """Close the state's environment, if it has one."""
        if hasattr(state, "environment"):
            state.environment.close()
            del state.environment

    def film_of(self, seed: int, moves: Sequence[Any], most_frames: int) -> Film | None:
        return film(self, seed, moves, most_frames) if self._renders else None

    def _made(self) -> Any:
        try:
            return self.make()
        except Exception as error:
            if type(self).make is not PettingZoo.make or isinstance(error, InputError):
                raise
            is_missing = isinstance(error.__cause__ or error, ImportError)
            reason = str(error).rstrip(".")
            needs_advice = is_missing and "pip install" not in reason
            advice = ' Run: pip install "pettingzoo[classic]"' if needs_advice else ""
            raise InputError(f"game.id={self.id} cannot be made: {reason}.{advice}") from error

    def _read_spaces(self, environment: Any) -> None:
        from gymnasium import spaces

        self._agents = list(environment.possible_agents)
        if len(self._agents) != 2:
            raise InputError(f"game.id={self.id} has {len(self._agents)} players, and not two.")
        actions, other_actions = map(environment.action_space, self._agents)
        seen, other_seen = map(environment.observation_space, self._agents)
        if not isinstance(actions, spaces.Discrete) or (actions, seen) != (
            other_actions,
            other_seen,
        ):
            raise InputError(
                f"game.id={self.id} must give both players the same spaces, with Discrete actions."
            )
        self._has_mask = isinstance(seen, spaces.Dict) and "observation" in seen.spaces
        self.observation_space = seen["observation"] if self._has_mask else seen
        self._first_action = int(actions.start)
        names = tuple(f"action {actions.start + number}" for number in range(actions.n))
        vars(self).update(actions=names, side_names=tuple(map(str, self._agents)))

    def _look(self, state: Record) -> None:
        """Note whose move it is, what that player sees, and its mask."""
        environment = state.environment.live
        agent = environment.agent_selection
        state.mover = self._agents.index(agent)
        seen = environment.observe(agent)
        state.observation = seen["observation"] if self._has_mask else seen
        holder = (
            seen
            if isinstance(seen, Mapping) and "action_mask" in seen
            else environment.infos[agent]
        )
        state.mask = holder.get("action_mask")


def _registered_id(name: str) -> str:
    """Return the id that a name stands for, such as connect_four_v3 or connect_four."""
    import pettingzoo

    wanted = re.sub(r"_(v\d+)$", r"-\1", name.lower().removeprefix("pettingzoo.")).replace(".", "/")
    known = [str(one) for one in pettingzoo.aec_registry]
    for full in reversed(known):
        forms = {full.lower(), re.sub(r"-v\d+$", "", full.lower())}
        if wanted in forms | {form.rpartition("/")[2] for form in forms}:
            return full
    classic = [one for one in known if one.startswith("classic/")]
    raise InputError(f"game.id={name} is not known to PettingZoo. {suggest(name, classic)}")
