"""Adam (Kingma and Ba, 2015), as a pure function."""

import numpy as np

from games.contract import Array

_FADE = (0.9, 0.999)


def adam_step(gradient: Array, moments: Array, steps_before: int) -> tuple[Array, Array]:
    """Return a step along `gradient` (n,) for a learning rate of 1, and the new moments (2, n)."""
    first = _FADE[0] * moments[0] + (1 - _FADE[0]) * gradient
    second = _FADE[1] * moments[1] + (1 - _FADE[1]) * gradient**2
    first_filled, second_filled = (1 - fade ** (steps_before + 1) for fade in _FADE)
    return first / first_filled / (np.sqrt(second / second_filled) + 1e-8), np.array(
        [first, second]
    )
