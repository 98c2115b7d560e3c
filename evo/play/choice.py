"""From a value for each action to the action that is played."""

import numpy as np

from games.contract import Array
from games.kernel import kernel

_BAR = np.array([-np.inf, 0], np.float32)


@kernel
def best_action(values: Array, actions: int, mask: int) -> int:
    """Return the action in `mask` with the highest value. Ties go to the lowest, and NaN loses."""
    best = -1
    for action in range(actions - 1, -1, -1):
        best = action if mask >> action & 1 else best
    highest = values[0] + _BAR[mask & 1]
    highest = highest if highest > _BAR[0] else _BAR[0]
    for action in range(1, actions):  # Written so that it compiles to no jump.
        value = values[action] + _BAR[mask >> action & 1]
        best = action if value > highest else best
        highest = value if value > highest else highest
    return best
