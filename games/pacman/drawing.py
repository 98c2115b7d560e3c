"""Draws Pac-Man in plain shapes. One unit is one cell."""

import functools
import math
from typing import NamedTuple

import numpy as np

from games.core.contract import Array, Record
from games.core.drawing import Box, Disc, Frame, Line, Point, Polygon, Shape, Sprite, Text
from games.pacman.levels import NEVER, SECOND
from games.pacman.maze import STEPS, Cell, Maze
from games.pacman.rules import lives
from games.pacman.state import EATEN, REVIVING
from games.pacman.tables import DOT, UP

_NIGHT = "#0B1020"
_WALL = "#141F45"
_WALL_EDGE = "#3D63F5"
_DOOR = "#F2A7D8"
_PACMAN = "#FFD93B"
_PELLET = "#FFD9B8"
_FRUIT = "#FF4D5A"
_LEAF = "#59C977"
_WHITE = "#FFFFFF"
_GHOSTS = ("#FF4747", "#FF9EDB", "#3FE0F0", "#FFA63D")
_SCARED = "#3445F0"
_FADING = "#DDE4FF"
_OFFSETS = (0, 0, -1.8, 1.8)  # Each ghost's place in the house, from its middle.
_RADIUS = 0.72  # Of Pac-Man and of a ghost.
_ARC_PIECES = 16
_LONGEST_GLIDE = 3  # A longer move is shown as a jump.
_WARNING_FRAMES = 2 * SECOND  # Scared ghosts flash for this long before they recover.
_FLASH_FRAMES = 16
# The colours of the heat map as (red, green, blue), from the fewest deaths to the most.
_HEAT = np.array([(74, 20, 96), (186, 54, 85), (249, 142, 9), (252, 255, 164)])
_BRIGHT_HEAT = 0.55  # Above this, a count is written in dark ink.


class _Actor(NamedTuple):
    """Pac-Man or a ghost."""

    place: Point
    shapes: list[Shape]


class _House(NamedTuple):
    """The middle of the ghosts' house, and how far to either side of it a ghost can sit."""

    x: float
    y: float
    reach: float


def draw(maze: Maze, state: Record) -> Frame:
    """Return the picture of a position."""
    scene = state.scene
    shapes = _scenery(maze, state)
    for actor in _actors(maze, state):
        shapes += actor.shapes
    lives_left = lives.function(state)
    caption = f"score {scene.score:,}    level {scene.level}    lives {lives_left}"
    if state.is_over:
        caption += "    won" if lives_left else "    game over"
    return Frame(maze.width, maze.height, _NIGHT, shapes, caption)


def motion(maze: Maze, before: Record, after: Record) -> list[Sprite]:
    """Return the sprites that picture a step.

    Everyone glides from their last tile, unless they have jumped, as through the tunnel.
    """
    sprites = [Sprite(_scenery(maze, after))]
    for old, new in zip(_actors(maze, before), _actors(maze, after), strict=True):
        offset = (old.place[0] - new.place[0], old.place[1] - new.place[1])
        if math.hypot(offset[0], offset[1]) > _LONGEST_GLIDE:
            offset = (0, 0)
        sprites.append(Sprite(new.shapes, offset=offset))
    return sprites


def draw_deaths(maze: Maze, deaths: Array) -> Frame:
    """Return a heat map over the maze. `deaths` has a count for each cell: (rows, columns)."""
    shapes = list(_walls(maze))
    most = max(float(deaths.max()), 1)
    for x, y in maze.tiles:
        count = float(deaths[y, x])
        if count >= 0.5:
            heat = math.sqrt(count / most)
            ink = _NIGHT if heat > _BRIGHT_HEAT else _WHITE
            shapes.append(Box(x, y, 1, 1, _heat_colour(heat), radius=0.15))
            shapes.append(Text(x + 0.5, y + 0.5, size=0.55, text=f"{count:.0f}", colour=ink))
    caption = f"Deaths on each tile: {deaths.sum():,.0f} in all, and {deaths.max():,.0f} at most"
    return Frame(maze.width, maze.height, _NIGHT, shapes, caption)


def _heat_colour(heat: float) -> str:
    """Return the colour for a heat from 0 to 1."""
    stops = np.linspace(0, 1, len(_HEAT))
    red, green, blue = (int(np.interp(heat, stops, channel)) for channel in _HEAT.T)
    return f"#{red:02X}{green:02X}{blue:02X}"


def _scenery(maze: Maze, state: Record) -> list[Shape]:
    """Return what does not move: the walls, the pellets and the fruit."""
    shapes = list(_walls(maze))
    for (x, y), food in zip(maze.tiles, state.food.tolist(), strict=False):
        if food:
            radius = 0.12 if food == DOT else 0.4
            shapes.append(Disc(x + 0.5, y + 0.5, radius, _PELLET))
    if state.scene.now < state.scene.fruit_until:
        shapes += _fruit(_centre(maze.find("F")[0]))
    return shapes


def _actors(maze: Maze, state: Record) -> list[_Actor]:
    """Return Pac-Man, and then each ghost."""
    scene = state.scene
    place = _centre(maze.tiles[scene.tile])
    # His mouth closes and opens once in four steps. A life begins with it open.
    bite = 0.15 + 0.3 * abs(int(state.steps) % 4 - 2) if scene.now else 0.6
    actors = [_Actor(place, [_pacman(place, int(scene.heading), bite)])]

    house = _house(maze)
    for number, ghost in enumerate(scene.ghosts):
        place = _centre(maze.tiles[ghost.tile])
        is_in_house = ghost.mode > EATEN
        if not is_in_house:
            shapes = _ghost(place, number, scene)
        elif house:
            offset = min(max(_OFFSETS[number], -house.reach), house.reach)
            place = (house.x + offset, house.y)
            shapes = _ghost(place, number, scene)
        else:  # The maze shows no house, so the ghost is out of sight.
            shapes = []
        actors.append(_Actor(place, shapes))
    return actors


@functools.lru_cache(maxsize=4)
def _walls(maze: Maze) -> tuple[Shape, ...]:
    """Return the shapes of the walls and of the house's door.

    Each wall is drawn twice: wide in the colour of its edge, and then narrower. Boxes then fill
    the inside of thick walls.
    """
    walls = set(maze.find("#"))
    runs = _runs(walls)
    for transposed_run in _runs({(y, x) for x, y in walls}):
        runs.append([(x, y) for y, x in transposed_run])
    runs = [run for run in runs if len(run) > 1]
    joined = {cell for run in runs for cell in run}
    runs += [[cell] for cell in sorted(walls - joined)]
    strokes = [[_centre(run[0]), _centre(run[-1])] for run in runs]

    shapes: list[Shape] = []
    for x, y in maze.find("-"):
        shapes.append(Line([(x, y + 0.5), (x + 1, y + 0.5)], width=0.16, colour=_DOOR))
    shapes += [Line(stroke, width=0.5, colour=_WALL_EDGE) for stroke in strokes]
    shapes += [Line(stroke, width=0.26, colour=_WALL) for stroke in strokes]

    # The top left cell of each block of 2×2 walls.
    blocks = {(x, y) for x, y in walls if {(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= walls}
    for run in _runs(blocks):
        left, top = _centre(run[0])
        shapes.append(Box(left, top, len(run), 1, _WALL))
    return tuple(shapes)


def _runs(cells: set[Cell]) -> list[list[Cell]]:
    """Return the unbroken runs of cells along each row."""
    runs: list[list[Cell]] = []
    for x, y in sorted(cells, key=lambda cell: (cell[1], cell[0])):
        if (x - 1, y) in cells:
            runs[-1].append((x, y))
        else:
            runs.append([(x, y)])
    return runs


@functools.lru_cache(maxsize=4)
def _house(maze: Maze) -> _House | None:
    """Return where the house is, or None if the maze shows none."""
    cells = np.array(maze.find("H"))
    if len(cells) == 0:
        return None
    x, y = (cells.mean(axis=0) + 0.5).tolist()
    return _House(x, y, reach=np.ptp(cells[:, 0]) / 2)


def _centre(cell: Cell) -> Point:
    return cell[0] + 0.5, cell[1] + 0.5


def _arc(centre: Point, start: float, end: float) -> list[Point]:
    """Return points on an actor's outline, from the angle `start` to `end`, in radians."""
    x, y = centre
    angles = [start + (end - start) * piece / _ARC_PIECES for piece in range(_ARC_PIECES + 1)]
    return [(x + _RADIUS * math.cos(angle), y + _RADIUS * math.sin(angle)) for angle in angles]


def _pacman(place: Point, heading: int, bite: float) -> Shape:
    """Return Pac-Man's shape. `bite` is half the angle of his mouth, in radians."""
    x, y = place
    east, south = STEPS[heading]
    angle = (heading - 1) * math.pi / 2
    throat = (x - 0.15 * east, y - 0.15 * south)
    outline = _arc(place, angle + bite, angle + 2 * math.pi - bite)
    return Polygon([throat, *outline], _PACMAN)


def _ghost(place: Point, number: int, scene: Record) -> list[Shape]:
    """Return a ghost's shapes. One that was eaten is only a pair of eyes."""
    x, y = place
    ghost = scene.ghosts[number]
    hem = [(x + _RADIUS * (1 - n / 3), y + _RADIUS - 0.24 * (n % 2)) for n in range(7)]
    body = _arc(place, math.pi, 2 * math.pi) + hem
    if ghost.scared:
        recovers_soon = scene.scared_until < min(NEVER, scene.now + _WARNING_FRAMES)
        is_flashing = recovers_soon and (scene.now // _FLASH_FRAMES) % 2
        skin, face = (_FADING, _FRUIT) if is_flashing else (_SCARED, _PELLET)
        mouth = [(x + 0.14 * n, y + 0.28 - 0.12 * (n % 2)) for n in range(-3, 4)]
        eyes = [Disc(x + side, y - 0.17, radius=0.12, colour=face) for side in (-0.24, 0.24)]
        return [Polygon(body, skin), *eyes, Line(mouth, width=0.07, colour=face)]

    shapes: list[Shape] = []
    if ghost.mode not in (EATEN, REVIVING):
        shapes.append(Polygon(body, _GHOSTS[number]))
    is_in_house = ghost.mode > EATEN
    east, south = STEPS[UP if is_in_house else ghost.heading]
    for side in (-0.29, 0.29):
        eye_x, eye_y = x + side, y - 0.12
        white = Disc(eye_x + 0.06 * east, eye_y + 0.06 * south, radius=0.23, colour=_WHITE)
        pupil = Disc(eye_x + 0.16 * east, eye_y + 0.16 * south, radius=0.12, colour=_SCARED)
        shapes += [white, pupil]
    return shapes


def _fruit(place: Point) -> list[Shape]:
    x, y = place
    stem = Line([(x, y - 0.3), (x + 0.3, y - 0.62)], width=0.14, colour=_LEAF)
    return [Disc(x, y + 0.08, radius=0.52, colour=_FRUIT), stem]
