"""A PettingZoo observation as one row of numbers."""

import numpy as np

from games.core.contract import Array, Observer, Record
from games.gym.checks import checked_inputs
from games.gym.observations import Flattener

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
            if (
                space.dtype.kind in "biu"
                and space.low.min() >= 0
                and space.high.max() < _MOST_LEVELS
            ):
                self.levels = int(space.high.max()) + 1

    @property
    def features(self) -> tuple[str, ...]:
        if not self._is_picture:
            return tuple(f"observation[{index}]" for index in range(self._flatten.size))
        return tuple(
            f"observation[{y}, {x}, {channel}]" for channel, y, x in np.ndindex(self.shape)
        )

    def observe(self, state: Record, tables: Record, memory: Record, rows: Array) -> None:
        flat = checked_inputs(self._flatten(state.observation))
        rows[0] = flat.reshape(-1, self.shape[0]).T.ravel() if self._is_picture else flat
