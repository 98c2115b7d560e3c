"""What a net sees of each placement."""

from games.core.contract import Observer, Record
from games.core.pictures import cell_names
from games.jit.kernel import late_kernel
from games.tetris import pieces


class _Placements(Observer):
    per_move = True

    def new_memory(self) -> Record:
        return pieces.new_memory()


class Thiery(_Placements):
    """The nine features of Thiery and Scherrer (2009), which the published players use."""

    name = "thiery"
    observe = late_kernel("games.tetris.features", "observe_thiery")

    @property
    def features(self) -> tuple[str, ...]:
        return pieces.FEATURES


class Bertsekas(_Placements):
    """The heights of the columns, their differences, the greatest height, and the holes."""

    name = "bertsekas"
    observe = late_kernel("games.tetris.features", "observe_bertsekas")

    @property
    def features(self) -> tuple[str, ...]:
        columns = range(self.game.width)
        heights = (f"height of column {one}" for one in columns)
        differences = (f"difference of columns {one - 1} and {one}" for one in columns[1:])
        return (*heights, *differences, "greatest height", "holes")


class Grid(_Placements):
    """The board after each placement, as a picture."""

    name = "grid"
    observe = late_kernel("games.tetris.features", "observe_grid")
    levels = 2
    symmetry = "mirror"

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its channels, its height and its width."""
        return 1, self.game.height, self.game.width

    @property
    def features(self) -> tuple[str, ...]:
        return cell_names(["full"], self.game.height, self.game.width)
