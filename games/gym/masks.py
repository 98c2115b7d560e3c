"""Reads `info["action_mask"]`, in each form that environments give it."""

from typing import Any

import numpy as np

from games.core.contract import Array
from games.gym.checks import checked_numbers, wrong

_WHAT = "action_mask"


def discrete_mask(mask: Any, count: int) -> Array:
    """Return whether each of `count` choices is allowed: bool (count,). Or raise InputError."""
    numbers = checked_numbers(mask, (count,), _WHAT).ravel()
    allowed = numbers.astype(bool)
    if np.count_nonzero(numbers != allowed):
        raise wrong(_WHAT, mask, "1 for each action that is allowed, and 0 for each other")
    return allowed


def legal_choices(mask: Any, count: int) -> Array:
    """As `discrete_mask`, but None, or a mask of zeros, allows every choice."""
    if mask is not None and (allowed := discrete_mask(mask, count)).any():
        return allowed
    return np.ones(count, bool)


def multi_discrete_mask(mask: Any, sizes: Array) -> Array:
    """Return whether each choice of each entry is allowed: bool (sum of sizes,).

    `mask` is a mask for each entry, nested as `sizes` is, or else all of those in one row.
    Raise InputError if it is neither.
    """
    total = int(sizes.sum())
    if sizes.ndim == 0:
        return discrete_mask(mask, total)
    is_sequence = isinstance(mask, tuple | list) or np.ndim(mask) > 0
    if is_sequence and len(mask) == total and np.isscalar(mask[0]):
        return discrete_mask(mask, total)
    if not is_sequence or len(mask) != len(sizes) or np.isscalar(mask[0]):
        expected = f"a tuple of masks of the sizes {sizes.tolist()}, or one mask of {total} numbers"
        raise wrong(_WHAT, mask, expected)
    parts = zip(mask, sizes, strict=True)
    return np.concatenate([multi_discrete_mask(part, size) for part, size in parts])
