"""Our games as Gymnasium environments. Importing this registers them.

env = gymnasium.make("evo.envs:evo/Snake-v1", size=10, observer="rays")
"""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from evo.api import program_code
from evo.config import parts
from evo.config.compose import Composer
from evo.exports.picture import Painter
from evo.rollout.python_step import Match
from evo.rollout.seeds import seed_ranges
from games.core.contract import Array, Game
from games.core.errors import InputError
from games.core.registry import all_games, observers_of
from games.core.replay import picture

__all__ = ["GameEnv"]

_LARGEST = float(np.finfo(np.float32).max) / 2
_MOST_ILLEGAL = 1000
_WIDTH = 400


class GameEnv(gymnasium.Env[Array, int]):
    """One of our games, or your own, as a Gymnasium environment.

    The observation is the observer's rows, flattened, and the reward is the change in score.
    `reset(seed=s)` deals the episode that has the seed s everywhere else in this project. An
    illegal action changes nothing, and 1,000 in a row truncate the episode.

    Args:
        game: A name, a class or "file.py:Class".
        observer: Likewise. None is the game's first that feeds a net directly.
        render_mode: "rgb_array" or None.
        **settings: The game's settings.

    Raises:
        InputError: For a mistake in any of these, or a continuous game.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 10}  # type: ignore[misc]

    def __init__(
        self, game: Any, observer: Any = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode={render_mode} is not supported. Give rgb_array or None.")
        keys = {f"game.{key}": value for key, value in settings.items()}
        tree = Composer(code=program_code).read({"game": game, "observer": observer, **keys})
        self._game: Game = parts.build_game(tree, program_code)
        if self._game.continuous:
            raise InputError(f"game={self._game.name} is continuous, and GameEnv takes moves.")
        if self._game.is_for_two:
            raise InputError(f"game={self._game.name} has two players, and GameEnv takes one.")
        observers = observers_of(self._game)
        direct = {name: kind for name, kind in observers.items() if not kind.agent}
        if (asked := tree.get("observer", {}).get("name")) in observers.keys() - direct.keys():
            raise InputError(
                f"observer={asked} feeds a search, and GameEnv needs one that feeds a net "
                f"directly. Choose from: {', '.join(direct)}."
            )
        self._observer = parts.build("observer", tree, direct, program_code, game=self._game)
        self._memory = self._observer.new_memory()
        self._match = Match(self._game, self._game.tables(), self._game.new_states(1)[0])
        self._has_begun = False
        self._painter = Painter(_WIDTH)

        size = self._observer.rows * len(self._observer.features)
        self.observation_space = gymnasium.spaces.Box(-_LARGEST, _LARGEST, (size,), np.float32)
        self.action_space: Any = gymnasium.spaces.Discrete(len(self._game.actions))
        self.render_mode = render_mode
        vars(self)["metadata"] = self.metadata | {"render_fps": self._game.moves_per_second}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: The episode's seed. Without one, a training episode is drawn.
            options: Not used.

        Returns:
            The observation, float32 (rows × features,), and the stats with the `action_mask`.
        """
        super().reset(seed=seed)
        bits = self._game.seed_bits
        if seed is None or seed >= 2**bits:
            seed = int(self.np_random.integers(len(seed_ranges(bits)["train"])))
        self._match.begin(seed)
        self._has_begun = True
        self._illegal_in_a_row = 0
        self._look()
        return self._seen.copy(), self._info()

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play an action.

        Args:
            action: The number of one of the game's actions.

        Returns:
            The observation, the reward, whether the game is over, whether it is truncated, and
            the stats with the `action_mask`.

        Raises:
            InputError: If the action is outside the action space.
        """
        if not self.action_space.contains(action):
            raise InputError(f"Expected an action in {self.action_space}, got {action!r}.")
        match = self._match
        is_legal = self.action_masks()[action]
        score_before = match.stats()["score"]
        self._illegal_in_a_row = 0 if is_legal else self._illegal_in_a_row + 1
        if is_legal:
            match.advance(int(action))
            if not match.is_over:  # An observer is never shown a game that is over.
                self._look()
        info = self._info()
        is_truncated = match.is_cut_off or self._illegal_in_a_row >= _MOST_ILLEGAL
        return self._seen.copy(), info["score"] - score_before, match.is_over, is_truncated, info

    def action_masks(self) -> Array:
        """Say which actions are legal.

        Returns:
            bool (actions,). After the end, none is.
        """
        self._require_reset()
        return self._match.legal()

    def render(self) -> Any:
        """Draw the position.

        Returns:
            uint8 (height, width, 3), or None without a `render_mode`.
        """
        if self.render_mode is None:
            return None
        self._require_reset()
        frame = picture(self._game, self._match.tables, self._match.state)
        return np.array(self._painter.paint(frame))

    def _require_reset(self) -> None:
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("Call reset() first.")

    def _look(self) -> None:
        rows = np.zeros((self._observer.rows, len(self._observer.features)), np.float32)
        self._observer.observe(self._match.state, self._match.tables, self._memory, rows)
        self._seen = rows.ravel()

    def _info(self) -> dict[str, Any]:
        return {**self._match.stats(), "action_mask": self.action_masks().astype(np.int8)}


for _kind in all_games().values():
    if _kind.draw is not None and _kind.continuous is not True:
        _id = f"evo/{(_kind.title or _kind.name).replace('-', '')}-v{_kind.version}"
        gymnasium.register(_id, f"{__name__}:GameEnv", kwargs={"game": _kind.name})
