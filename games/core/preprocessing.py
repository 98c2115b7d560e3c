"""The steps from an outside environment's observation to a net's inputs, as data.

Our observers of Gymnasium and PettingZoo take these steps one observation at a time. `forward` and
the exports take them from here, so that they too accept what the environment gives.

A Python export holds the source of `entries_of` and of the three steps, so those use only numpy.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from games.core.contract import Observer
from games.jit.hashing import is_own

_FLOAT32_DEVIATIONS = 1e4  # So far from 0, float32 resolves a thousandth of a deviation.


def entries_of(observation: "Any", paths: "Any") -> "np.ndarray":
    """Return the numbers of a dict or a tuple in one row. Each path leads to one of its entries."""
    entries = []
    for path in paths:
        entry = observation
        for key in path:
            entry = entry[key]
        entries.append(np.ravel(entry))
    return np.concatenate(entries)


def one_hot(rows: "np.ndarray", sizes: "Any", starts: "Any") -> "np.ndarray":
    """Expand each column that has a size into so many, of which one is 1. Size 0 stays as it is."""
    columns = []
    for column, size, start in zip(rows.T, sizes, starts, strict=True):
        expanded = column[:, None] == start + np.arange(size)
        if size and not expanded.any(axis=1).all():
            raise ValueError(f"Expected a whole number from {start} to {start + size - 1}.")
        columns.append(expanded if size else column[:, None])
    return np.hstack(columns, dtype=np.float64)


def picture(
    rows: "np.ndarray", shape: "Any", channels_last: bool, grey: bool, shrink: int, unit: float
) -> "np.ndarray":
    """Put the channels of frames of this `shape` first, grey and shrink them, and scale them."""
    frames: Any = rows.astype(np.float32).reshape(len(rows), *shape)
    if channels_last:
        frames = np.moveaxis(frames, -1, 2)
    if grey:
        luma = np.array([0.299, 0.587, 0.114], np.float32)
        frames = sum(luma[colour] * frames[:, :, colour, None] for colour in range(3))
    height, width = (side - side % shrink for side in frames.shape[-2:])
    lines = sum(frames[..., first:height:shrink, :] for first in range(shrink))
    blocks = sum(np.asarray(lines)[..., first:width:shrink] for first in range(shrink))
    means = np.asarray(blocks * (np.float32(unit) / shrink**2))
    return means.reshape(len(rows), np.prod(means.shape[1:]))


def standardise(rows: "np.ndarray", mean: "Any", std: "Any") -> "np.ndarray":
    """Subtract each column's mean, and divide by its standard deviation."""
    return np.asarray((rows - np.array(mean)) / np.array(std))


class Step(NamedTuple):
    """One of the three functions above, with its arguments after `rows`."""

    function: Callable[..., np.ndarray]
    arguments: dict[str, Any]


class Preprocessing(NamedTuple):
    """What is done to an observation before the net sees it."""

    shape: tuple[int, ...]
    """That of one input. A Discrete, a Dict or a Tuple is one row of its numbers."""
    labels: tuple[str, ...]
    """The meaning of each number. An image has none."""
    usage: str = ""
    steps: tuple[Step, ...] = ()
    paths: tuple[tuple[Any, ...], ...] = ()
    """In a Dict or a Tuple, the keys that lead to each entry."""
    needs_float64: bool = False
    """Whether an entry varies so little for its size that float32 would blur it."""

    @property
    def size(self) -> int:
        """How many numbers one input has."""
        return math.prod(self.shape)

    @property
    def scaling(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The means and the standard deviations of `observer.scale=true`, if that is on."""
        found = [step.arguments for step in self.steps if step.function is standardise]
        return (np.array(found[0]["mean"]), np.array(found[0]["std"])) if found else None

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Return the net's inputs (count, features) for float64 observations (count, size)."""
        for function, arguments in self.steps:
            rows = function(rows, **arguments)
        return rows


def preprocessing_of(observer: Observer) -> Preprocessing:
    """Return the steps of one of our observers of an environment. Any other takes its features."""
    space = getattr(observer.game, "observation_space", None)
    if space is None or not is_own(type(observer)):
        return Preprocessing((len(observer.features),), observer.features, observer.legend)
    if observer.name == "image":
        return _of_image(observer, space)
    if hasattr(observer, "shape"):  # A PettingZoo board.
        step = _picture_step((1, *space.shape), channels_last=True)
        return Preprocessing(space.shape, (), _takes(space.shape), (step,))
    flat = _of_flat(space, len(observer.features))
    if observer.settings.get("scale") is not True:
        return flat
    scale = {name: tuple(observer.settings[name]) for name in ("mean", "std")}
    is_far_out = (np.abs(scale["mean"]) / scale["std"]).max() > _FLOAT32_DEVIATIONS
    return flat._replace(
        steps=(*flat.steps, Step(standardise, scale)),
        needs_float64=bool(is_far_out) and any(one.dtype != "f4" for _, one in _leaves(space)),
    )


def _takes(shape: tuple[int, ...]) -> str:
    return f"It takes the observation as the environment gives it, of shape {shape}."


def _picture_step(
    shape: tuple[int, ...],
    channels_last: bool,
    grey: bool = False,
    shrink: int = 1,
    unit: float = 1,
) -> Step:
    changes = {"channels_last": channels_last, "grey": grey, "shrink": shrink, "unit": unit}
    return Step(picture, {"shape": shape, **changes})


def _of_image(observer: Any, space: Any) -> Preprocessing:
    is_plain = len(space.shape) == 2
    frame = (1, *space.shape) if is_plain else space.shape
    channels_last = bool(observer._has_channels_last) and not is_plain
    step = _picture_step(
        (observer.frames, *frame),
        channels_last,
        grey=observer.grey and frame[-1 if channels_last else 0] > 1,
        shrink=observer.shrink,
        unit=1 / 255 if space.dtype == np.uint8 else 1,
    )
    if observer.frames == 1:
        return Preprocessing(space.shape, (), _takes(space.shape), (step,))
    shape = (observer.frames, *space.shape)
    usage = (
        f"It takes the last {observer.frames} observations as the environment gives them, of shape "
        f"{shape}, the oldest first. The first observation of an episode fills any gap."
    )
    return Preprocessing(shape, (), usage, (step,))


def _of_flat(space: Any, features: int) -> Preprocessing:
    from gymnasium import spaces

    labels: list[str] = []
    sizes: list[int] = []
    starts: list[int] = []
    leaves = list(_leaves(space))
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
    return Preprocessing(shape, tuple(labels), _takes(shape), steps)


def _leaves(space: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield each space that is no Dict or Tuple, with the keys that lead to it."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict | spaces.Tuple):
        entries = (
            space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        )
        for key, entry in entries:
            yield from _leaves(entry, (*path, key))
    else:
        yield path, space
