"""Draws the maze, with one robot in it, or with the places where many have ended."""

import numpy as np

from games.core.contract import Record, Stats
from games.core.drawing import Disc, Frame, Line, Shape
from games.maze.rules import DIRECTIONS, GOAL, GOAL_RADIUS, RADIUS, SIZE, START, WALLS

_FLOOR = "#16202A"
_WALL = "#8FA6BC"
_START = "#43586C"
_GOAL = "#F2C14E"
_ROBOT = "#3FBF8F"
_MARGIN = 3.0
_SIDE = SIZE + 2 * _MARGIN
_DOT_RADIUS = 0.55


def draw(state: Record, tables: Record) -> Frame:
    """Return the picture of a position. A line on the robot shows its heading."""
    x, y = _MARGIN + float(state.x), _MARGIN + float(state.y)
    across, down = DIRECTIONS[state.heading]
    nose = Line([(x, y), (x + RADIUS * across, y + RADIUS * down)], 0.7, _FLOOR)
    caption = f"step {state.steps:,}" + ("    at the goal" if state.solved else "")
    return Frame(_SIDE, _SIDE, _FLOOR, [*_maze(), Disc(x, y, RADIUS, _ROBOT), nose], caption)


def draw_ends(stats: Stats, tables: Record) -> Frame:
    """Return the maze with a dot wherever a robot has ended."""
    places = np.column_stack([stats["x"].ravel(), stats["y"].ravel()]) + _MARGIN
    dots = [Disc(x, y, _DOT_RADIUS, _ROBOT) for x, y in np.unique(places.round(1), axis=0).tolist()]
    caption = f"{len(places):,} ends, {int(stats['solved'].sum()):,} at the goal"
    return Frame(_SIDE, _SIDE, _FLOOR, [*_maze(), *dots], caption)


def _maze() -> list[Shape]:
    shapes: list[Shape] = [
        Disc(_MARGIN + START[0], _MARGIN + START[1], GOAL_RADIUS, _START),
        Disc(_MARGIN + GOAL[0], _MARGIN + GOAL[1], GOAL_RADIUS, _GOAL),
    ]
    for left, top, right, bottom in WALLS:
        ends = [(_MARGIN + left, _MARGIN + top), (_MARGIN + right, _MARGIN + bottom)]
        shapes.append(Line(ends, 1.0, _WALL))
    return shapes
