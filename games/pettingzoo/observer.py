"""A PettingZoo observation as one row of numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.core.contract import Array, Observer, Record
from games.core.preprocessing import Preprocessing, Step, picture
from games.gym.checks import checked_inputs
from games.gym.observations import Flattener, as_given, flattening

_MOST_LEVELS = 16


class Seen(Observer):
    """The mover's observation, flattened. One with three axes has its channels put first."""

    name = "flat"

    def __post_init__(self) -> None:
        super().__post_init__()
        from gymnasium import spaces

        space = self.game.observation_space
        self._flatten = Flattener(space)
        self._is_picture = isinstance(space, spaces.Box) and len(space.shape) == 3
        if self._is_picture:
            height, width, channels = space.shape
            self.shape = (channels, height, width)
            is_whole = space.dtype.kind in "biu"
            if is_whole and space.low.min() >= 0 and space.high.max() < _MOST_LEVELS:
                self.levels = int(space.high.max()) + 1

    @property
    def features(self) -> tuple[str, ...]:
        if not self._is_picture:
            return tuple(f"observation[{index}]" for index in range(self._flatten.size))
        return tuple(
            f"observation[{y}, {x}, {channel}]" for channel, y, x in np.ndindex(self.shape)
        )

    def observe(self, state: Record, tables: Record, memory: Record, rows: Array) -> None:
        rows[0] = self._inputs(state.observation)

    def act(
        self, forward: Callable[[Array], Array], observation: Any, mask: Any, past: list[Array]
    ) -> Any:
        seen, own_mask = self.game.split_observation(observation)
        outputs = forward(self._inputs(seen))
        return self.game.controls.pick(outputs, own_mask if mask is None else mask)

    def _inputs(self, observation: Any) -> Array:
        flat = checked_inputs(self._flatten(observation))
        return flat.reshape(-1, self.shape[0]).T.ravel() if self._is_picture else flat

    def _preprocessing(self) -> Preprocessing:
        space = self.game.observation_space
        if not self._is_picture:
            return flattening(space, self._flatten.size)
        changes = {"channels_last": True, "grey": False, "shrink": 1, "unit": 1}
        return as_given(space.shape, Step(picture, {"shape": (1, *space.shape), **changes}))
