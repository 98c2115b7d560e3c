"""Our games as Gymnasium environments. Importing this registers them.

env = gymnasium.make("evo.envs:evo/Snake-v1", size=10, observer="rays")
"""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from evo.config import parts
from evo.config.tree import from_user
from evo.exports.picture import render
from games.contract import Array, Game
from games.errors import InputError
from games.registry import all_games
from games.replay import opening, picture

__all__ = ["GameEnv"]

_LARGEST = float(np.finfo(np.float32).max) / 2
_MOST_ILLEGAL = 1000
_WIDTH = 400


class GameEnv(gymnasium.Env[Array, int]):
    """A game and an observer, as names or classes, and the game's settings as keywords.

    The observation is the observer's rows, flattened, and the reward is the change in score.
    `reset(seed=s)` deals the episode that has the seed s everywhere else in this project. An
    illegal action changes nothing, and 1,000 in a row truncate the episode.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 10}  # type: ignore[misc]

    def __init__(
        self, game: Any, observer: Any = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode={render_mode} is not known. Give rgb_array or None.")
        keys = {f"game.{key}": value for key, value in settings.items()}
        tree = from_user({"game": game, "observer": observer, **keys})
        self._game: Game = parts.build_game(tree)
        if self._game.continuous:
            raise InputError(f"game={self._game.name} is continuous, and GameEnv takes moves.")
        direct = {kind.name: kind for kind in self._game.observers if kind.agent is None}
        self._observer = parts.build("observer", tree, direct, game=self._game)
        self._tables, self._memory = self._game.tables(), self._observer.new_memory()
        self._state: Any = None

        size = self._observer.rows * len(self._observer.features)
        self.observation_space = gymnasium.spaces.Box(-_LARGEST, _LARGEST, (size,), np.float32)
        self.action_space: Any = gymnasium.spaces.Discrete(len(self._game.actions))
        self.render_mode = render_mode
        vars(self)["metadata"] = self.metadata | {"render_fps": self._game.moves_per_second}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None or seed >= 2**32:
            seed = int(self.np_random.integers(2**31))  # Never a validation or test episode.
        self._state, self._alive = opening(self._game, self._tables, seed), True
        self._steps, self._illegal, self._over = 0, 0, False
        self._look()
        return self._seen.copy(), self._info()

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise InputError(f"Expected an action in {self.action_space}, got {action!r}.")
        is_legal, before = self.action_masks()[action], self._info()["score"]
        self._illegal = 0 if is_legal else self._illegal + 1
        if is_legal:
            self._over = not self._game.step(self._state, self._tables, int(action))
            self._steps += 1
            self._alive = not self._over and self._steps != self._game.max_steps
            if not self._over:  # An observer is never shown a game that is over.
                self._look()
        info, is_cut = self._info(), self._steps == self._game.max_steps
        ends = self._over, is_cut or self._illegal >= _MOST_ILLEGAL
        return self._seen.copy(), info["score"] - before, *ends, info

    def action_masks(self) -> Array:
        """Return whether each action is legal. After the end, none is."""
        self._require_reset()
        mask = self._game.legal(self._state, self._tables) if self._alive else 0
        return np.array([bool(mask >> action & 1) for action in range(len(self._game.actions))])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._require_reset()
        return np.array(render(picture(self._game, self._tables, self._state), _WIDTH))

    def _require_reset(self) -> None:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")

    def _look(self) -> None:
        rows = np.zeros((self._observer.rows, len(self._observer.features)), np.float32)
        self._observer.observe(self._state, self._tables, self._memory, rows)
        self._seen = rows.ravel()

    def _info(self) -> dict[str, Any]:
        out = np.zeros(self._game.measures)
        self._game.measure(self._state, self._tables, out)
        stats = dict(zip(self._game.stats, out.tolist(), strict=False))
        return {**stats, "action_mask": self.action_masks().astype(np.int8)}


for _kind in all_games().values():
    if _kind.draw is not None:
        _id = f"evo/{(_kind.title or _kind.name).replace('-', '')}-v{_kind.version}"
        gymnasium.register(_id, f"{__name__}:GameEnv", kwargs={"game": _kind.name})
