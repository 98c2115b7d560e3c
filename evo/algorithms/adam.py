"""Adam (Kingma and Ba, 2015), as a pure function."""

import numpy as np

from games.core.contract import Array

_FIRST_DECAY = 0.9  # The paper's β₁, for the running mean of the gradient.
_SECOND_DECAY = 0.999  # Its β₂, for the running mean of the squared gradient.
_EPSILON = 1e-8


def adam_step(gradient: Array, moments: Array, steps_before: int) -> tuple[Array, Array]:
    """Return the step (n,) along a gradient for a learning rate of 1, and the new moments.

    `moments` (2, n) are the running means of the gradient and of its square. They start as zeros.
    """
    first = _FIRST_DECAY * moments[0] + (1 - _FIRST_DECAY) * gradient
    second = _SECOND_DECAY * moments[1] + (1 - _SECOND_DECAY) * gradient**2
    unbiased_first = first / (1 - _FIRST_DECAY ** (steps_before + 1))
    unbiased_second = second / (1 - _SECOND_DECAY ** (steps_before + 1))
    step = unbiased_first / (np.sqrt(unbiased_second) + _EPSILON)
    return step, np.array([first, second])
