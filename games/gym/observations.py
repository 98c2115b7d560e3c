"""From an observation of a Gymnasium space to a checked row of numbers. PettingZoo uses it too."""

from typing import Any

import numpy as np

from games.core.contract import Array
from games.core.errors import InputError
from games.gym.checks import checked_numbers, observation_check


class Flattener:
    """Flattens the observations of one space, as `gymnasium.spaces.flatten` does.

    Raises:
        InputError: If the space is empty, or has no fixed number of entries.
    """

    def __init__(self, space: Any) -> None:
        from gymnasium import spaces

        size = _size_of(space)
        if size is None:
            raise _not_flattenable(space)
        if size == 0:
            raise InputError(f"The observation space {space} is empty. A net needs an input.")
        self.size = size
        self._space = space
        self._is_box = isinstance(space, spaces.Box)
        self._check = observation_check(space)

    def __call__(self, observation: Any) -> Array:
        """Return the observation's entries (size,), or raise InputError if it does not fit."""
        if self._is_box:
            return checked_numbers(observation, self._space.shape, "observation").ravel()
        from gymnasium import spaces

        self._check(observation)
        return np.asarray(spaces.flatten(self._space, observation))


def _size_of(space: Any) -> int | None:
    """Return how many numbers a space flattens to, or None if it cannot be flattened."""
    from gymnasium import spaces

    try:
        return int(spaces.flatdim(space))
    except (NotImplementedError, ValueError):  # A class of its own, or a size that varies.
        return None


def _not_flattenable(space: Any) -> InputError:
    from gymnasium import spaces

    path, part = "observation", space
    while culprits := [pair for pair in _parts_of(part).items() if _size_of(pair[1]) is None]:
        key, part = culprits[0]
        path += f"[{key!r}]"
    problem = (
        f"A net cannot take {path}: its space, a {type(part).__name__}, has no fixed size in "
        "numbers. Subclass the game, and wrap the environment in its `make`"
    )
    kept = [key for key, one in _parts_of(space).items() if _size_of(one)]
    if kept and isinstance(space, spaces.Dict | spaces.Tuple):
        wrapper = f"gymnasium.wrappers.FilterObservation(super().make(), {kept})"
        return InputError(f"{problem}, to encode that part or drop it. In Gymnasium: {wrapper}")
    return InputError(f"{problem}, so that it gives a Box.")


def _parts_of(space: Any) -> dict[Any, Any]:
    """Return the spaces in a Dict or a Tuple by their keys. Any other has none."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return dict(space.spaces)
    return dict(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else {}
