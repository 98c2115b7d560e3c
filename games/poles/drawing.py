"""Draws the cart and its poles. One unit is one metre."""

import math

from games.core.contract import Record
from games.core.drawing import Box, Disc, Frame, Line, Shape
from games.poles import rules

_SKY = "#16202A"
_RAIL = "#43586C"
_CART = "#3FBF8F"
_FALLEN = "#F2C14E"
_PUSH = "#FF6B57"
_POLES = ("#E8EEF4", "#8FD3FF")
_WIDTH, _HEIGHT = 2 * rules.TRACK + 0.8, 1.7
_RAIL_Y = 1.4
_CART_WIDTH, _CART_HEIGHT = 0.5, 0.16
_HINGES = (-0.1, 0.12)  # From the middle of the cart, so that both poles can be seen.
_METRES_PER_NEWTON = 0.06


def draw(state: Record, tables: Record) -> Frame:
    """Return the picture of a position. A line under the cart shows the last push."""
    middle = _WIDTH / 2
    x = middle + float(state.motion[rules.X])
    top = _RAIL_Y - _CART_HEIGHT
    rail = [(middle - rules.TRACK, _RAIL_Y), (middle + rules.TRACK, _RAIL_Y)]
    push = [(x, _RAIL_Y + 0.13), (x + _METRES_PER_NEWTON * float(state.force), _RAIL_Y + 0.13)]
    colour = _FALLEN if state.fell else _CART
    shapes: list[Shape] = [
        Line(rail, 0.03, _RAIL),
        *(Disc(end, y, 0.04, _RAIL) for end, y in rail),
        Line(push, 0.04, _PUSH),
        Box(x - _CART_WIDTH / 2, top, _CART_WIDTH, _CART_HEIGHT, colour, radius=0.03),
    ]
    for pole in range(tables.poles):
        angle = float(state.motion[rules.LONG_ANGLE + 2 * pole])
        length = 2 * rules.HALF_LENGTHS[pole]
        hinge = x + (_HINGES[pole] if tables.poles > 1 else 0)
        tip = (hinge + length * math.sin(angle), top - length * math.cos(angle))
        shapes.append(Line([(hinge, top), tip], 0.04, _POLES[pole]))
    caption = f"step {state.steps:,}" + ("    fell" if state.fell else "")
    return Frame(_WIDTH, _HEIGHT, _SKY, shapes, caption)
