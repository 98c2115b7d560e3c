"""The two observers. Each input is scaled as in the NEAT paper's program."""

from games.core.contract import Array, Observer, Record
from games.jit.kernel import trusted_kernel

_SCALES = (4.8, 2.0, 0.52, 2.0, 0.52, 2.0)
_NAMES = (
    "the cart's place / 4.8",
    "the cart's speed / 2",
    "the long pole's angle / 0.52",
    "the long pole's turning / 2",
    "the short pole's angle / 0.52",
    "the short pole's turning / 2",
)


@trusted_kernel
def observe_full(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the features of `Full` into `rows[0]`."""
    for place in range(2 + 2 * tables.poles):
        rows[0, place] = state.motion[place] / _SCALES[place]


@trusted_kernel
def observe_positions(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the features of `Positions` into `rows[0]`."""
    for feature in range(1 + tables.poles):
        rows[0, feature] = state.motion[2 * feature] / _SCALES[2 * feature]


class Full(Observer):
    """The cart's place and each pole's angle, and how fast they change."""

    name = "full"
    observe = observe_full

    @property
    def features(self) -> tuple[str, ...]:
        return _NAMES[: 2 + 2 * self.game.poles]


class Positions(Observer):
    """The place and the angles alone, so a net needs memory."""

    name = "positions"
    observe = observe_positions

    @property
    def features(self) -> tuple[str, ...]:
        return _NAMES[: 2 + 2 * self.game.poles : 2]
