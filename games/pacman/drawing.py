"""Draws Pac-Man in plain shapes. One unit is one cell."""

import functools
import itertools
import math

import numpy as np

from games.contract import Array, Record
from games.drawing import Box, Disc, Frame, Line, Point, Polygon, Shape, Sprite, Text
from games.pacman.levels import NEVER, SECOND
from games.pacman.maze import STEPS, Maze
from games.pacman.rules import lives
from games.pacman.state import EATEN, REVIVING
from games.pacman.tables import DOT

_NIGHT, _WALL, _WALL_EDGE, _DOOR = "#0B1020", "#141F45", "#3D63F5", "#F2A7D8"
_PACMAN, _PELLET, _FRUIT, _LEAF, _WHITE = "#FFD93B", "#FFD9B8", "#FF4D5A", "#59C977", "#FFFFFF"
_GHOSTS, _SCARED, _FADING = ("#FF4747", "#FF9EDB", "#3FE0F0", "#FFA63D"), "#3445F0", "#DDE4FF"
_SEATS = (0, 0, -1.8, 1.8)  # Each ghost's place in the house, from its middle.
_SIZE = 0.72
_WARNING_FRAMES = 2 * SECOND
_HEAT = np.array([(74, 20, 96), (186, 54, 85), (249, 142, 9), (252, 255, 164)])


def draw(maze: Maze, state: Record) -> Frame:
    scene = state.scene
    shapes = _scenery(maze, state) + [s for _, actor in _actors(maze, state) for s in actor]
    left = lives.function(state)
    ending = "" if not state.is_over else "won" if left else "game over"
    caption = f"score {scene.score:,}    level {scene.level}    lives {left}    {ending}"
    return Frame(maze.width, maze.height, _NIGHT, shapes, caption.strip())


def motion(maze: Maze, before: Record, after: Record) -> list[Sprite]:
    """Everyone glides from their last tile, unless they have jumped, as through the tunnel."""
    sprites = [Sprite(_scenery(maze, after))]
    for (old, _), (new, shapes) in zip(_actors(maze, before), _actors(maze, after), strict=True):
        offset = (old[0] - new[0], old[1] - new[1])
        sprites.append(Sprite(shapes, offset=offset if math.hypot(*offset) <= 3 else (0, 0)))
    return sprites


def draw_deaths(maze: Maze, deaths: Array) -> Frame:
    """Draw a count for each cell (rows, columns) as a heat map over the maze."""
    shapes, most = list(_walls(maze)), max(float(deaths.max()), 1)
    for x, y in maze.tiles:
        if (count := float(deaths[y, x])) >= 0.5:
            heat = math.sqrt(count / most)
            red, green, blue = (np.interp(heat, np.linspace(0, 1, 4), part) for part in _HEAT.T)
            shapes.append(Box(x, y, 1, 1, f"#{int(red):02X}{int(green):02X}{int(blue):02X}", 0.15))
            ink = _NIGHT if heat > 0.55 else _WHITE
            shapes.append(Text(x + 0.5, y + 0.5, 0.55, f"{count:.0f}", ink))
    caption = f"Deaths on each tile: {deaths.sum():,.0f} in all, and {deaths.max():,.0f} at most"
    return Frame(maze.width, maze.height, _NIGHT, shapes, caption)


def _scenery(maze: Maze, state: Record) -> list[Shape]:
    shapes = list(_walls(maze))
    for (x, y), food in zip(maze.tiles, state.food.tolist(), strict=False):
        if food:
            shapes.append(Disc(x + 0.5, y + 0.5, 0.12 if food == DOT else 0.4, _PELLET))
    if state.scene.now < state.scene.fruit_until:
        shapes += _fruit(*_centre(maze.find("F")[0]))
    return shapes


def _actors(maze: Maze, state: Record) -> list[tuple[Point, list[Shape]]]:
    """Return the place and the shapes of Pac-Man and of each ghost."""
    scene, house = state.scene, _house(maze)
    place = _centre(maze.tiles[scene.tile])
    bite = 0.15 + 0.3 * abs(int(state.steps) % 4 - 2) if scene.now else 0.6
    actors = [(place, [_pacman(*place, int(scene.heading), bite)])]
    for number, ghost in enumerate(scene.ghosts):
        place = _centre(maze.tiles[ghost.tile])
        if ghost.mode > EATEN and house:
            place = house[0] + min(max(_SEATS[number], -house[2]), house[2]), house[1]
        is_seen = ghost.mode <= EATEN or house
        actors.append((place, _ghost(*place, number, scene) if is_seen else []))
    return actors


@functools.lru_cache(maxsize=4)
def _walls(maze: Maze) -> tuple[Shape, ...]:
    """Each wall is drawn twice: wide in the colour of its edge, and then narrower."""
    walls = set(maze.find("#"))
    blocks = {(x, y) for x, y in walls if {(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= walls}
    columns = [[(x, y) for y, x in run] for run in _runs({(y, x) for x, y in walls})]
    runs = [[_centre(run[0]), _centre(run[-1])] for run in _runs(walls) + columns]
    shapes: list[Shape] = [
        Line([(x, y + 0.5), (x + 1, y + 0.5)], 0.16, _DOOR) for x, y in maze.find("-")
    ]
    shapes += [Line(run, 0.5, _WALL_EDGE) for run in runs]
    shapes += [Line(run, 0.26, _WALL) for run in runs]
    return *shapes, *(Box(*_centre(run[0]), len(run), 1, _WALL) for run in _runs(blocks))


def _runs(cells: set[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    """Return the unbroken stretches of cells along each row."""
    numbered = enumerate(sorted(cells, key=lambda cell: cell[::-1]))
    runs = itertools.groupby(numbered, lambda pair: (pair[1][0] - pair[0], pair[1][1]))
    return [[cell for _, cell in run] for _, run in runs]


@functools.lru_cache(maxsize=4)
def _house(maze: Maze) -> tuple[float, float, float] | None:
    """Return the middle of the house, and how far from it a ghost can sit."""
    cells = np.array(maze.find("H"))
    return (*(cells.mean(axis=0) + 0.5).tolist(), np.ptp(cells[:, 0]) / 2) if len(cells) else None


def _centre(cell: tuple[int, int]) -> Point:
    return cell[0] + 0.5, cell[1] + 0.5


def _arc(x: float, y: float, start: float, end: float) -> list[Point]:
    angles = np.linspace(start, end, 17).tolist()
    return [(x + _SIZE * math.cos(angle), y + _SIZE * math.sin(angle)) for angle in angles]


def _pacman(x: float, y: float, heading: int, bite: float) -> Shape:
    (east, south), angle = STEPS[heading], (heading - 1) * math.pi / 2
    outline = _arc(x, y, angle + bite, angle + 2 * math.pi - bite)
    return Polygon([(x - 0.15 * east, y - 0.15 * south), *outline], _PACMAN)


def _ghost(x: float, y: float, number: int, scene: Record) -> list[Shape]:
    ghost = scene.ghosts[number]
    hem = [(x + _SIZE * (1 - n / 3), y + _SIZE - 0.24 * (n % 2)) for n in range(7)]
    body = [*_arc(x, y, math.pi, 2 * math.pi), *hem]
    if ghost.scared:
        fades = scene.scared_until < min(NEVER, scene.now + _WARNING_FRAMES) and scene.now // 16 % 2
        skin, face = (_FADING, _FRUIT) if fades else (_SCARED, _PELLET)
        mouth = [(x + 0.14 * n, y + 0.28 - 0.12 * (n % 2)) for n in range(-3, 4)]
        eyes = [Disc(x + side, y - 0.17, 0.12, face) for side in (-0.24, 0.24)]
        return [Polygon(body, skin), *eyes, Line(mouth, 0.07, face)]
    east, south = STEPS[ghost.heading] if ghost.mode <= EATEN else STEPS[0]
    shapes: list[Shape] = (
        [] if ghost.mode in (EATEN, REVIVING) else [Polygon(body, _GHOSTS[number])]
    )
    for side in (-0.29, 0.29):
        shapes.append(Disc(x + side + 0.06 * east, y - 0.12 + 0.06 * south, 0.23, _WHITE))
        shapes.append(Disc(x + side + 0.16 * east, y - 0.12 + 0.16 * south, 0.12, _SCARED))
    return shapes


def _fruit(x: float, y: float) -> list[Shape]:
    stem = Line([(x, y - 0.3), (x + 0.3, y - 0.62)], 0.14, _LEAF)
    return [Disc(x, y + 0.08, 0.52, _FRUIT), stem]
