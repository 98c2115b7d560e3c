"""What the robot senses: six range finders, and which way the goal lies."""

from games.core.contract import Array, Observer, Record
from games.jit.kernel import trusted_kernel
from games.maze.rules import DIRECTIONS, GOAL, HEADINGS, WALLS

REACH = 50.0
_FINDERS = (-6, -3, 0, 3, 6, 12)  # In headings, clockwise from the robot's own.
_FINDER_NAMES = ("left", "ahead left", "ahead", "ahead right", "right", "behind")
_QUARTERS = ("ahead", "right", "behind", "left")


@trusted_kernel
def observe(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the features of `Sensors` into `rows[0]`."""
    for finder in range(len(_FINDERS)):
        across, down = DIRECTIONS[(state.heading + _FINDERS[finder] + HEADINGS) % HEADINGS]
        rows[0, finder] = _range(state.x, state.y, across, down) / REACH

    across, down = DIRECTIONS[state.heading]
    to_x, to_y = GOAL[0] - state.x, GOAL[1] - state.y
    ahead, right = to_x * across + to_y * down, to_y * across - to_x * down
    leads = (ahead, right, -ahead, -right)  # In the order of _QUARTERS.
    largest = max(abs(ahead), abs(right))
    for quarter in range(len(_QUARTERS)):
        rows[0, len(_FINDERS) + quarter] = 1 if leads[quarter] == largest else 0


@trusted_kernel
def _range(x: float, y: float, across: float, down: float) -> float:
    """Return how far a ray goes before it meets a wall, up to REACH."""
    nearest = REACH
    for left, top, right, bottom in WALLS:
        wall_x, wall_y = right - left, bottom - top
        crossing = across * wall_y - down * wall_x
        if crossing != 0:
            along_ray = ((left - x) * wall_y - (top - y) * wall_x) / crossing
            along_wall = ((left - x) * down - (top - y) * across) / crossing
            if 0 <= along_ray < nearest and 0 <= along_wall <= 1:
                nearest = along_ray
    return nearest


class Sensors(Observer):
    """The distance to a wall in six directions, and the quarter in which the goal lies."""

    name = "sensors"
    observe = observe

    @property
    def features(self) -> tuple[str, ...]:
        ranges = (f"range {name} / {REACH:g}" for name in _FINDER_NAMES)
        return (*ranges, *(f"goal is {name}" for name in _QUARTERS))
