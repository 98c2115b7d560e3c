"""Draws the board: all that a net sees, and no more."""

from collections.abc import Iterable

import numpy as np

from games.core.contract import Record
from games.core.drawing import Box, Frame, Shape
from games.minatar.rules import SIDE, Look

_BACKGROUND = "#16202A"


def layers_of(looks: Iterable[Look | None]) -> list[tuple[int, Look]]:
    """Return the channels that are drawn. The small come last, so that nothing is hidden."""
    layers = [(channel, look) for channel, look in enumerate(looks) if look]
    return sorted(layers, key=lambda layer: -layer[1].width * layer[1].height)


def draw(state: Record, layers: list[tuple[int, Look]]) -> Frame:
    """Return the picture of a position."""
    shapes: list[Shape] = []
    for channel, (colour, width, height, radius) in layers:
        for y, x in np.argwhere(state.board[channel]).tolist():
            left, top = x + (1 - width) / 2, y + (1 - height) / 2
            shapes.append(Box(left, top, width, height, colour, radius))
    return Frame(SIDE, SIDE, _BACKGROUND, shapes, f"score {state.score:,}    step {state.steps:,}")
