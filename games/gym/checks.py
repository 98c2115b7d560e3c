"""Checks what an environment returns, for Gymnasium and PettingZoo alike.

They run at every step, so the usual case comes first.
"""

import math
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from games.core.contract import Array
from games.core.errors import InputError

_NUMBER_KINDS = "biuf"  # numpy's letters for booleans, integers and floats
_FLOATS = (float, np.float32)
_LARGEST_INPUT = float(np.finfo(np.float32).max)

Check = Callable[[Any], object]


def wrong(what: str, value: Any, expected: str) -> InputError:
    """Return the error for a value that an environment should not have given."""
    return InputError(f"The environment's {what} is {reprlib.repr(value)}. It must be {expected}.")


def checked_space(space: Any, name: str) -> Any:
    """Return an environment's "observation_space" or "action_space", or raise InputError."""
    from gymnasium import spaces

    if not isinstance(space, spaces.Space):
        raise wrong(f"`{name}`", space, "one of `gymnasium.spaces`")
    return space


def checked_reset(outcome: Any) -> tuple[Any, Any]:
    """Return the observation and the info that `reset` gave, or raise InputError."""
    if not isinstance(outcome, tuple | list) or len(outcome) != 2 or not _is_info(outcome[1]):
        raise wrong("result of `reset`", outcome, "(observation, info), where info is a dict")
    return outcome[0], outcome[1]


def checked_step(outcome: Any) -> tuple[Any, float, bool, bool, Any]:
    """Return the five values that `step` gave, or raise InputError."""
    try:
        observation, reward, terminated, truncated, info = outcome
    except (TypeError, ValueError):
        expected = "(observation, reward, terminated, truncated, info)"
        raise wrong("result of `step`", outcome, expected) from None
    return (
        observation,
        finite_number(reward, "reward"),
        checked_truth(terminated, "`terminated`"),
        checked_truth(truncated, "`truncated`"),
        checked_info(info),
    )


def checked_truth(value: Any, what: str) -> bool:
    """Return `value` as a bool, or raise InputError."""
    return value if type(value) is bool else bool(_one_number(value, what, "True or False"))


def checked_info(info: Any) -> Any:
    """Return an info, which is a mapping or None, or raise InputError."""
    if type(info) is not dict and not _is_info(info):
        raise wrong("info", info, "a dict")
    return info


def finite_number(value: Any, what: str) -> float:
    """Return `value` as a float, or raise InputError."""
    if isinstance(value, _FLOATS) and math.isfinite(value):
        return float(value)
    return _one_number(value, what, "one finite number")


def is_finite_row(value: Any, shape: tuple[int, ...]) -> bool:
    """Return whether `value` is the usual observation: floats of this shape that fit a float32."""
    if type(value) is not np.ndarray or value.shape != shape or value.dtype.kind != "f":
        return False
    fits = np.isfinite(value) if value.itemsize <= 4 else np.abs(value) <= _LARGEST_INPUT
    return False not in fits.tobytes()  # `all` takes several times as long.


def checked_inputs(numbers: Array) -> Array:
    """Return an observation's finite numbers, or raise InputError if one would overflow a net."""
    if numbers.dtype.kind == "f" and numbers.itemsize > 4:
        too_large = np.abs(numbers) > _LARGEST_INPUT
        if True in too_large.tobytes():
            index = np.flatnonzero(too_large)[0]
            raise InputError(
                f"The environment's observation gives {numbers.flat[index]:g} in entry {index}, "
                "which is too large for a net's float32. Clip it in a wrapper."
            )
    return numbers


def checked_numbers(value: Any, shape: tuple[int, ...], what: str) -> Array:
    """Return `value` as an array of finite numbers, or raise InputError.

    It must have the given shape, but for axes of length 1.
    """
    try:
        array = np.asarray(value)
        if array.dtype.kind not in _NUMBER_KINDS:
            if array.dtype.kind == "c":  # The cast would drop the imaginary parts.
                raise TypeError
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise wrong(what, value, f"real numbers of shape {shape}") from None
    if array.shape != shape and array.squeeze().shape != tuple(n for n in shape if n != 1):
        if value is None:
            raise wrong(what, value, f"numbers of shape {shape}")
        raise InputError(
            f"The environment's {what} has shape {array.shape}, but its space needs {shape}."
        )
    if array.dtype.kind == "f" and np.count_nonzero(np.isfinite(array)) != array.size:
        index = np.flatnonzero(~np.isfinite(array))[0]
        raise InputError(
            f"The environment's {what} has {array.flat[index]} in entry {index}. "
            "Each entry must be a finite number, and not NaN or infinity."
        )
    return array


def observation_check(space: Any, what: str = "observation") -> Check:
    """Build a function that raises InputError for an observation that does not fit `space`.

    The bounds of a Box are not checked: many sound environments overstep them.
    """
    from gymnasium import spaces

    if isinstance(space, spaces.Box | spaces.MultiBinary):
        if space.dtype.kind == "f":
            return partial(checked_numbers, shape=space.shape, what=what)
        return partial(_check_whole_numbers, space=space, what=what)
    if isinstance(space, spaces.Discrete):
        choices = range(space.start, space.start + space.n)
        return partial(_check_choice, choices=choices, what=what)
    if isinstance(space, spaces.MultiDiscrete):
        return partial(_check_choices, space=space, what=what)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = parts_of(space).items()
        checks = {key: observation_check(part, f"{what}[{key!r}]") for key, part in parts}
        return partial(_check_parts, checks=checks, space=space, what=what)
    return partial(_check_contained, space=space, what=what)


def parts_of(space: Any) -> dict[Any, Any]:
    """Return the spaces in a Dict or a Tuple by their keys. Any other has none."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return dict(space.spaces)
    return dict(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else {}


def _check_whole_numbers(value: Any, space: Any, what: str) -> None:
    """Refuse numbers that flattening would alter, as it casts them to the space's dtype."""
    array = checked_numbers(value, space.shape, what)
    if array.dtype == space.dtype:
        return
    with np.errstate(invalid="ignore"):
        is_altered = array.astype(space.dtype) != array
    if is_altered.any():
        raise wrong(what, value, f"whole numbers that fit its space's dtype, {space.dtype}")


def _check_choice(value: Any, choices: range, what: str) -> None:
    if type(value) is int and value in choices:
        return
    expected = f"a whole number from {choices[0]} to {choices[-1]}"
    number = _one_number(value, what, expected)
    if np.asarray(value).dtype.kind in "fSU" or int(number) not in choices:
        raise wrong(what, value, expected)


def _check_choices(value: Any, space: Any, what: str) -> None:
    choices = checked_numbers(value, space.shape, what).reshape(space.shape) - space.start
    if choices.dtype.kind == "f" or np.count_nonzero((choices < 0) | (choices >= space.nvec)):
        raise wrong(what, value, f"whole numbers in {space}")


def _check_parts(value: Any, checks: dict[Any, Check], space: Any, what: str) -> None:
    """Check a value of a Dict or a Tuple. `checks` has one for each key, or for each index."""
    try:
        items = [value[key] for key in checks]
    except (LookupError, TypeError):
        raise wrong(what, value, f"in {space}") from None
    if len(value) != len(checks) and not isinstance(value, Mapping):
        raise wrong(what, value, f"in {space}")
    for check, item in zip(checks.values(), items, strict=True):
        check(item)


def _check_contained(value: Any, space: Any, what: str) -> None:
    if not space.contains(value):
        raise wrong(what, value, f"in {space}")


def _one_number(value: Any, what: str, expected: str) -> float:
    try:
        number = float(np.asarray(value).item())
    except (TypeError, ValueError, OverflowError):
        raise wrong(what, value, expected) from None
    if not math.isfinite(number):
        raise wrong(what, value, expected)
    return number


def _is_info(info: Any) -> bool:
    return info is None or isinstance(info, Mapping)
