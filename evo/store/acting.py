"""How a genome plays in the caller's own loop: from observations, or from a `GameEnv` itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evo.config.players import with_rules
from evo.nets.runner import Runner
from evo.policies.base import Player
from evo.policies.with_agent import WithAgent
from evo.rollout.choice import best_action
from evo.rollout.open_match import OpenMatch
from evo.rollout.python_step import Thinker
from games.core.contract import Array
from games.core.errors import InputError, shortened

_WAY = "Make env = evo.envs.GameEnv(policy), and pass the environment itself: policy.act(env)."


def why_state_is_needed(player: Player) -> str | None:
    """Return why a player cannot choose from an observation, or None if it can."""
    if isinstance(player, WithAgent):
        if "net" not in player.parts():
            return f"{player.label} is hand-made, and reads the game's state"
        return f"observer={player.sight().observer.name} tries moves on the game's state"
    observer = player.sight().observer
    if observer.act is None and hasattr(player.game, "observation_space"):
        return f"observer={observer.name} reads the game's state"
    return None


def require_observing(player: Player) -> None:
    """Raise InputError unless a player can choose from an observation."""
    if reason := why_state_is_needed(player):
        raise InputError(f"An observation is not enough: {reason}. {_WAY}")


class ObservationActor:
    """A net in one episode, with its memory and any stacked frames."""

    def __init__(self, player: Player, runner: Runner) -> None:
        self._observer, net = player.sight()
        self._shape = (self._observer.rows, net.inputs)
        self._runner = runner
        self._memory = np.zeros(runner.carried, np.float32)
        self._frames: list[Array] = []

    def act(self, observation: Any, mask: Any) -> Any:
        """Return the action. `mask` may also be the `info` that holds it."""
        if isinstance(mask, Mapping):
            mask = mask.get("action_mask")
        observer = self._observer
        if observer.act is not None:
            return observer.act(self._forward, observation, mask, self._frames)
        rows = self._rows_of(observation)
        if observer.game.continuous:
            return self._forward(rows[0]).astype(np.float32)
        allowed = _allowed_by(mask, len(observer.game.actions))
        if observer.per_move:
            rows[~allowed] = 0  # The row of an illegal move may hold anything.
        outputs, memories = self._runner.run(
            np.hstack([rows, np.tile(self._memory, (len(rows), 1))])
        )
        values = (outputs[:, 0] if observer.per_move else outputs[0]).astype(np.float64)
        action = int(best_action(values, allowed, len(allowed)))
        self._memory = memories[action % len(rows)]
        return action

    def _forward(self, features: Array) -> Array:
        outputs, memories = self._runner.run(np.concatenate([features, self._memory])[None])
        self._memory = memories[0]
        values: Array = outputs[0].astype(np.float64)
        return values

    def _rows_of(self, observation: Any) -> Array:
        size = self._shape[0] * self._shape[1]
        try:
            given = np.array(observation, np.float64)
        except (TypeError, ValueError):
            found = shortened(repr(observation))
        else:
            if given.shape in ((size,), self._shape):
                return given.reshape(self._shape)
            found = f"the shape {given.shape}"
        raise InputError(
            f"Expected the {size:,} numbers of observer={self._observer.name}, got {found}. "
            "evo.envs.GameEnv(policy) has this policy's game and observer."
        )


def _allowed_by(mask: Any, count: int) -> Array:
    """Return bool (count,). None allows every action, and so does a mask of zeros."""
    if mask is None:
        return np.ones(count, bool)
    given = np.asarray(mask)
    if given.shape != (count,) or not ((given == 0) | (given == 1)).all():
        raise InputError(
            f"Expected a mask with a 1 or a 0 for each of {count} actions, "
            f"got {shortened(repr(mask))}."
        )
    return given == 1 if given.any() else np.ones(count, bool)


def match_of(environment: Any) -> OpenMatch:
    """Return the match inside a `GameEnv` and its wrappers, or raise InputError."""
    match = getattr(environment.unwrapped, "match", None)
    if not isinstance(match, OpenMatch):
        raise InputError("Of environments, act takes only a GameEnv. Pass the observation.")
    return match


class StateActor:
    """Any player at one match, whose state it reads. It sees for itself when an episode begins."""

    def __init__(self, player: Player, genome: Array, match: OpenMatch) -> None:
        game = player.game
        if type(match.game) is not type(game):
            other = "another class of that name" if match.game.name == game.name else None
            raise InputError(
                f"This policy plays {game.name}, and the environment {other or match.game.name}. "
                f"{_WAY}"
            )
        rules = {key: one for key, one in match.game.settings.items() if one != game.settings[key]}
        player = with_rules(player, rules, "game.")  # An agent's memory must fit the state.
        self.match = match
        self._thinker = Thinker(player, player.new_state())
        self._thinker.load(genome)
        self._episode = self._steps = 0

    def act(self) -> Any:
        """Return the action for the match's position."""
        match, thinker = self.match, self._thinker
        if not match.goes_on:
            raise InputError("The environment has no episode going on. Call env.reset().")
        if match.episodes != self._episode:
            thinker.start(match.seed)
        elif match.steps != self._steps:
            thinker.remember(match.last_action)
        self._episode, self._steps = match.episodes, match.steps
        thinker.think(match)
        return thinker.choose()
