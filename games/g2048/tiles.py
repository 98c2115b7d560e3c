"""The `tiles` observer: the board after each slide, in whole numbers, for an n-tuple net."""

from games.core.contract import Array, Observer, Record
from games.core.pictures import cell_names
from games.g2048.board import rank_at
from games.g2048.rules import ACTIONS, board_of, slide
from games.jit.kernel import trusted_kernel

_SIDE = 4
_LEVELS = 16


@trusted_kernel
def observe_tiles(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write each move's board, before the new tile, into its row."""
    board = board_of(state)
    for action in range(len(ACTIONS)):
        after = slide(board, tables, action)
        for cell in range(_SIDE * _SIDE):
            rows[action, cell] = min(rank_at(after, cell), _LEVELS - 1)


class Tiles(Observer):
    """The rank of each cell after a move."""

    name = "tiles"
    per_move = True
    observe = observe_tiles
    shape = (1, _SIDE, _SIDE)
    levels = _LEVELS
    symmetry = "square"

    @property
    def features(self) -> tuple[str, ...]:
        return cell_names(["rank"], _SIDE, _SIDE)

    @property
    def legend(self) -> str:
        return f"A rank is log2 of the tile, up to {_LEVELS - 1}, and 0 for no tile."
