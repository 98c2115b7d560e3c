"""The `grid` observer: the board as a picture, with a channel for each tile."""

from games.core.contract import Array, Observer, Record
from games.core.pictures import cell_names
from games.g2048.board import RANKS, rank_at
from games.g2048.rules import board_of
from games.jit.kernel import trusted_kernel

_SIDE = 4
_CELLS = _SIDE * _SIDE


@trusted_kernel
def observe_grid(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the channels of `Grid` into `rows[0]`."""
    for feature in range(RANKS * _CELLS):
        rows[0, feature] = 0
    board = board_of(state)
    for cell in range(_CELLS):
        rows[0, rank_at(board, cell) * _CELLS + cell] = 1


class Grid(Observer):
    """Each cell is 1 in the channel of its tile. The first channel is for no tile."""

    name = "grid"
    observe = observe_grid

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its channels, its height and its width."""
        return RANKS, _SIDE, _SIDE

    @property
    def features(self) -> tuple[str, ...]:
        tiles = [f"tile {2**rank}" for rank in range(1, RANKS)]
        return cell_names(["no tile", *tiles], _SIDE, _SIDE)
