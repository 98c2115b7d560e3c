"""An environment whose copies go on from the same position."""

from collections.abc import Callable
from typing import Any

from games.gym.closer import Closer


class Copyable:
    """Holds an environment, and remembers the seed and the actions of its episode.

    PettingZoo copies an environment by making a new one, which loses the position. So a copy of
    this makes its own when it first needs one, and plays the episode so far on it.
    """

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._environment: Any = None
        self._closer: Closer | None = None
        self._seed: int | None = None
        self._actions: list[int | None] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_environment": None, "_closer": None}

    @property
    def live(self) -> Any:
        """The environment itself, at the position of this episode."""
        if self._environment is None:
            self._environment = self._make()
            self._closer = Closer(self._environment)
            if self._seed is not None:
                self._environment.reset(seed=self._seed)
            for action in self._actions:
                self._environment.step(action)
        return self._environment

    def reset(self, seed: int) -> None:
        self.live.reset(seed=seed)
        self._seed, self._actions = seed, []

    def step(self, action: int | None) -> None:
        self.live.step(action)
        self._actions.append(action)

    def render(self) -> Any:
        return self.live.render()

    def close(self) -> None:
        if self._closer is not None:
            self._closer.close()
