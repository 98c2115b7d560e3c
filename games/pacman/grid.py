"""The `grid` observer: the maze as a picture."""

from games.core.contract import Array, Observer, Record
from games.core.pictures import cell_names
from games.jit.kernel import trusted_kernel
from games.pacman.sight import is_dangerous, is_edible
from games.pacman.tables import ENERGIZER

_CHANNELS = ("floor", "food", "Pac-Man", "dangerous ghost", "edible ghost", "fruit")
_FLOOR, _FOOD, _PACMAN, _DANGEROUS, _EDIBLE, _FRUIT = range(len(_CHANNELS))
_AHEAD = 0.5


@trusted_kernel
def observe_grid(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the channels of `Grid` into `rows[0]`."""
    row, scene = rows[0], state.scene
    area = len(row) // len(_CHANNELS)
    for feature in range(len(row)):
        row[feature] = 0
    for tile in range(tables.tiles):
        row[_FLOOR * area + _place(tables, tile)] = 1
        row[_FOOD * area + _place(tables, tile)] = state.food[tile] / ENERGIZER
    _mark(row[_PACMAN * area :], tables, scene.tile, scene.heading)
    for ghost in scene.ghosts:
        if is_dangerous(ghost):
            _mark(row[_DANGEROUS * area :], tables, ghost.tile, ghost.heading)
        elif is_edible(ghost):
            _mark(row[_EDIBLE * area :], tables, ghost.tile, ghost.heading)
    if tables.fruit >= 0 and scene.now < scene.fruit_until:
        row[_FRUIT * area + _place(tables, tables.fruit)] = 1


@trusted_kernel
def _mark(channel: Array, tables: Record, tile: int, heading: int) -> None:
    ahead = _place(tables, tables.next[tile, heading])
    channel[ahead] = max(channel[ahead], _AHEAD)
    channel[_place(tables, tile)] = 1


@trusted_kernel
def _place(tables: Record, tile: int) -> int:
    return int(tables.row[tile] * tables.width + tables.column[tile])


class Grid(Observer):
    """The floor, the food, Pac-Man, both kinds of ghost and the fruit, each in a channel."""

    name = "grid"
    observe = observe_grid

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its channels, its height and its width."""
        return len(_CHANNELS), self.game.layout.height, self.game.layout.width

    @property
    def features(self) -> tuple[str, ...]:
        return cell_names(_CHANNELS, *self.shape[1:])

    @property
    def legend(self) -> str:
        return (
            "A cell is 1 where the thing is. A dot is 0.5, and so is the cell that Pac-Man or a "
            "ghost is facing."
        )
