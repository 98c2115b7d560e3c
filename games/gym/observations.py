"""From an observation of a Gymnasium space to a checked row of numbers. PettingZoo uses it too."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from games.core.contract import Array
from games.core.errors import InputError
from games.core.preprocessing import Preprocessing, Step, one_hot
from games.gym.checks import checked_numbers, observation_check, parts_of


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


def flattening(space: Any, features: int) -> Preprocessing:
    """Return what a `Flattener` of this space does, as steps."""
    from gymnasium import spaces

    labels: list[str] = []
    sizes: list[int] = []
    starts: list[int] = []
    leaves = list(leaves_of(space))
    for path, leaf in leaves:
        name = "observation" + "".join(f"[{key!r}]" for key in path)
        if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
            sizes += np.ravel(leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec).tolist()
            starts += np.ravel(leaf.start).tolist()
        elif isinstance(leaf, spaces.Box | spaces.MultiBinary):
            sizes += [0] * math.prod(leaf.shape)
            starts += [0] * math.prod(leaf.shape)
        else:  # Text, for one, has no numbers until Gymnasium encodes it.
            encoded = tuple(f"observation[{index}]" for index in range(features))
            usage = "It takes what gymnasium.spaces.flatten makes of the observation."
            return Preprocessing((features,), encoded, usage)
        labels += [f"{name}{list(place) or ''}" for place in np.ndindex(leaf.shape)]
    steps = (Step(one_hot, {"sizes": sizes, "starts": starts}),) if any(sizes) else ()
    if isinstance(space, spaces.Dict | spaces.Tuple):
        usage = "It takes the numbers of the observation's entries as they are given, in one row."
        paths = tuple(path for path, _ in leaves)
        return Preprocessing((len(labels),), tuple(labels), usage, steps, paths)
    shape = space.shape or (1,)
    return as_given(shape, *steps)._replace(labels=tuple(labels))


def as_given(shape: tuple[int, ...], *steps: Step) -> Preprocessing:
    """Return the preprocessing of an observation that is one array."""
    usage = f"It takes the observation as the environment gives it, of shape {shape}."
    return Preprocessing(shape, (), usage, steps)


def leaves_of(space: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield each space that is no Dict or Tuple, with the keys that lead to it."""
    from gymnasium import spaces

    if not isinstance(space, spaces.Dict | spaces.Tuple):
        yield path, space
    for key, part in parts_of(space).items():
        yield from leaves_of(part, (*path, key))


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
    while culprits := [pair for pair in parts_of(part).items() if _size_of(pair[1]) is None]:
        key, part = culprits[0]
        path += f"[{key!r}]"
    problem = (
        f"A net cannot take {path}: its space, a {type(part).__name__}, has no fixed size in "
        "numbers. Subclass the game, and wrap the environment in its `make`"
    )
    kept = [key for key, one in parts_of(space).items() if _size_of(one)]
    if kept and isinstance(space, spaces.Dict | spaces.Tuple):
        wrapper = f"gymnasium.wrappers.FilterObservation(super().make(), {kept})"
        return InputError(f"{problem}, to encode that part or drop it. In Gymnasium: {wrapper}")
    return InputError(f"{problem}, so that it gives a Box.")
