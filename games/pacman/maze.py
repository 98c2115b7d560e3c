"""Reads a maze from text, a sign for each cell.

    #  wall          .  dot         o  energizer      =  tunnel, where ghosts are slow
    P  Pac-Man's start              G  where ghosts leave their house, and Blinky starts
    F  the fruit's place            _  floor, as is a space inside a row
    H  the house, and - its door: both are only drawn

Floor at an edge wraps round if the opposite edge has floor too.
"""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

from games.core.errors import InputError

MAX_SIDE = 64
MAX_TILES = 1024
CLASSIC = "classic"
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))
"""Up, right, down and left, as (columns, rows)."""

Cell = tuple[int, int]

_FLOOR = " _.o=PGF"
_SOLID = "#H-"
_PLACES = {"P": "Pac-Man's start", "G": "the ghosts' start", "F": "the fruit's place"}
_MUST_BE_REACHABLE = _PLACES | {".": "this dot", "o": "this energizer"}
_MAX_BYTES = 1 << 16


@dataclasses.dataclass(frozen=True)
class Maze:
    """A grid of signs. A cell is (column, row), from 0."""

    rows: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def sign(self, cell: Cell) -> str:
        """Return the character that stands in a cell."""
        return self.rows[cell[1]][cell[0]]

    def find(self, signs: str) -> list[Cell]:
        """Return the cells that hold any of `signs`, row by row."""
        cells = []
        for y, row in enumerate(self.rows):
            cells += [(x, y) for x, sign in enumerate(row) if sign in signs]
        return cells

    def neighbour(self, cell: Cell, direction: int) -> Cell | None:
        """Return the cell that a move leads to, or None for a wall."""
        east, south = STEPS[direction]
        target = (cell[0] + east) % self.width, (cell[1] + south) % self.height
        return target if self.sign(target) in _FLOOR and target != cell else None

    @functools.cached_property
    def tiles(self) -> list[Cell]:
        """The cells that Pac-Man can reach, row by row. A tile's number is its place here."""
        unexplored = self.find("P")
        reached = set(unexplored)
        while unexplored:
            cell = unexplored.pop()
            for direction in range(4):
                target = self.neighbour(cell, direction)
                if target is not None and target not in reached:
                    reached.add(target)
                    unexplored.append(target)
        return sorted(reached, key=lambda cell: (cell[1], cell[0]))


def inline(setting: str) -> str:
    """Return `game.maze` in the form that is saved.

    That is "classic", or a line with the file's name and then a line for each checked row.
    """
    if setting.lower() == CLASSIC:
        return CLASSIC
    if "\n" in setting:  # It has that form already.
        name = setting.partition("\n")[0]
        maze = maze_of(setting)
    else:
        path = Path(setting).expanduser() if setting.startswith("~/") else Path(setting)
        name = path.name
        maze = parse(_read(path), setting)
    return "\n".join([name, *maze.rows])


@functools.lru_cache(maxsize=16)
def maze_of(setting: str) -> Maze:
    """Return the maze for a setting in its saved form."""
    if setting == CLASSIC:
        return parse(_read(Path(__file__).with_name("classic.txt")), CLASSIC)
    name, _, text = setting.partition("\n")
    return parse(text, name)


def parse(text: str, name: str) -> Maze:
    """Return the maze in `text`, or raise an InputError with `name`, the line and the column."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    numbered = {number: line.rstrip() for number, line in enumerate(lines, 1) if line.strip()}
    maze = Maze(tuple(row.replace("_", " ") for row in numbered.values()))

    def refuse(cell: Cell, problem: str) -> InputError:
        line = list(numbered)[cell[1]] if numbered else 1
        return InputError(f"The maze {name}, line {line}, column {cell[0] + 1}: {problem}.")

    if not numbered:
        raise refuse((0, 0), "the file is empty")
    widths = [len(row) for row in maze.rows]
    usual = max(widths, key=widths.count)  # The most common width.
    for y, row in enumerate(maze.rows):
        for x, sign in enumerate(row):
            if sign not in _FLOOR + _SOLID:
                known = " ".join(_SOLID + _FLOOR.strip())
                raise refuse((x, y), f"the sign {sign!r} is not known. Use a space or {known}")
            if max(x, y) >= MAX_SIDE:
                raise refuse((x, y), f"a maze has at most {MAX_SIDE} rows and {MAX_SIDE} columns")
        if len(row) != usual:
            problem = f"this row has {len(row)} signs, and others have {usual}"
            raise refuse((min(len(row), usual), y), f"{problem}. At a row's end, write floor as _")
    _check_places(maze, refuse)
    return Maze(tuple(_with_visible_ends(row) for row in maze.rows))


def _check_places(maze: Maze, refuse: Callable[[Cell, str], InputError]) -> None:
    """Raise the error from `refuse` if a place is missing, doubled or out of reach.

    A maze with too many tiles is refused too.
    """
    end = (maze.width - 1, maze.height - 1)
    for sign, place in _PLACES.items():
        cells = maze.find(sign)
        if len(cells) > 1:
            raise refuse(cells[1], f"this is a second {sign}, for {place}. Keep one")
        if not cells and sign != "F":
            raise refuse(end, f"the maze ends without {place}. Mark it with {sign}")
    if not maze.find(".o"):
        raise refuse(end, "the maze ends without a dot. Add one as .")
    reached = set(maze.tiles)
    for cell in maze.find(".oGF"):
        if cell not in reached:
            what = _MUST_BE_REACHABLE[maze.sign(cell)]
            raise refuse(cell, f"Pac-Man cannot reach {what}. Open a way to it")
    if len(reached) > MAX_TILES:
        problem = f"a maze has at most {MAX_TILES:,} tiles of floor, and this has {len(reached):,}"
        raise refuse(maze.tiles[MAX_TILES], problem)


def _with_visible_ends(row: str) -> str:
    """Return a row with a space at either end written as _, which no editor or reader strips."""
    signs = list(row)
    for end in (0, -1):
        signs[end] = signs[end].replace(" ", "_")
    return "".join(signs)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(
            f"The maze {path} cannot be read: {reason}. Give a text file, or {CLASSIC}."
        ) from None
    if len(content) > _MAX_BYTES:
        raise InputError(f"The maze {path} is too large: {MAX_SIDE}×{MAX_SIDE} is the most.")
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise InputError(f"The maze {path} is not UTF-8 text. Save it as UTF-8.") from None
