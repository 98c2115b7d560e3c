"""The `corners` observer: `patterns`, for a net that knows where on the board each line lies.

A good player keeps its large tiles in one corner, and orders them along one wall and back along
the next row. A net can only learn that if it tells the first row from the last, and left from
right. So this net values a line in each of the 8 places, as if it had chosen a corner and a wall.
The board is then viewed in all 8 ways that it can be turned and mirrored, and the best view counts.
"""

from typing import Any

import numpy as np

from games.core.contract import Agent, Record, new_record
from games.g2048.board import LINES
from games.g2048.lines import MET_FIELDS, forget_values
from games.g2048.patterns import Patterns


class CornerPlayer(Agent):
    """Plays the move after which the board has the best view.

    It cannot look ahead, because the search needs a value that is a plain sum over the lines.
    """

    name = "net"
    start_genome = forget_values

    @property
    def decide(self) -> Any:  # type: ignore[override]
        """The kernel `games.g2048.views.value_slides`."""
        from games.g2048.views import value_slides  # It imports Numba, which is slow.

        return value_slides

    def new_memory(self) -> Record:
        from games.g2048.views import ENTRY

        memory = new_record([("values", np.float32, (LINES, ENTRY.size)), *MET_FIELDS])
        memory.values[:] = np.nan
        return memory


class Corners(Patterns):
    """The features of `Patterns`, and an output for each row and each column of the board."""

    name = "corners"
    agent = CornerPlayer

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"value as {place}" for place in self.row_names)

    @property
    def usage(self) -> str:
        return (
            "It values one line of four cells. For each legal move, slide the tiles and spawn "
            "none. Turn and mirror that board in all 8 ways. For each of these views, run the net "
            "on the 4 rows from left to right and on the 4 columns from top to bottom, and add up "
            "each line's output for its own place. Play the move with the highest sum in any view."
        )
