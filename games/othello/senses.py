"""The `board` observer: a position, for a net to value."""

from games.core.contract import Array, Record
from games.core.look_ahead import PositionObserver
from games.jit.kernel import trusted_kernel
from games.othello.rules import ACTIONS, CELLS, SIDE, holds


@trusted_kernel
def observe_board(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the features of `Board` into `rows[0]`."""
    own, other = state.discs[state.mover], state.discs[1 - state.mover]
    for cell in range(CELLS):
        rows[0, cell] = 1 + holds(own, cell) - holds(other, cell)


class Board(PositionObserver):
    """Each cell, from the mover's side."""

    name = "board"
    observe = observe_board
    shape = (1, SIDE, SIDE)
    levels = 3
    symmetry = "square"

    @property
    def features(self) -> tuple[str, ...]:
        return ACTIONS

    @property
    def legend(self) -> str:
        return "A cell is 2 with a disc of the mover's, 1 if it is empty, and 0 with the other's."
