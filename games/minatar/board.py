"""The `board` observer: the original's observation, with the channels first."""

from games.core.contract import Array, Observer, Record
from games.core.pictures import cell_names
from games.jit.kernel import trusted_kernel
from games.minatar.rules import SIDE


@trusted_kernel
def observe(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Copy the board into `rows[0]`."""
    cells = state.board.flat
    for cell in range(state.board.size):
        rows[0, cell] = cells[cell]


class Board(Observer):
    """The 10×10 board, with a channel for each kind of thing."""

    name = "board"
    observe = observe

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its channels, its height and its width."""
        return len(self.game.rulebook.channels), SIDE, SIDE

    @property
    def features(self) -> tuple[str, ...]:
        return cell_names(tuple(self.game.rulebook.channels), SIDE, SIDE)

    @property
    def legend(self) -> str:
        return "A cell is 1 where the thing is, and otherwise 0."
