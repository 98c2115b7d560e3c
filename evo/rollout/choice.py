"""From a value for each action to the action that is played."""

import numpy as np

from games.core.contract import Array
from games.jit.kernel import trusted_kernel

_HANDICAP = np.array([-np.inf, -0.0], np.float32)
"""What is added to an illegal action's value, and to a legal one's. Adding −0 takes no code."""


@trusted_kernel
def best_action(values: Array, legal: Array, actions: int) -> int:
    """Return the legal action with the highest value, or −1 if none is legal.

    `values` and `legal` are (actions,). Ties go to the lowest action, and NaN loses. It is written
    so that it compiles to no jump, because the processor could not guess a net's choice.
    """
    best = -1
    for action in range(actions - 1, -1, -1):
        best = action if legal[action] else best
    highest = values[0] + _HANDICAP[np.int64(legal[0])]
    highest = highest if highest > _HANDICAP[0] else _HANDICAP[0]
    for action in range(1, actions):
        value = values[action] + _HANDICAP[np.int64(legal[action])]
        best = action if value > highest else best
        highest = value if value > highest else highest
    return best
