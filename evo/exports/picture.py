"""Renders a game's frame with Pillow."""

import functools
import io
import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from games.drawing import Box, Disc, Frame, Line, Polygon, Text

if TYPE_CHECKING:
    from PIL.Image import Image

_SMOOTHING = 2  # Shapes are drawn this many times too large, and shrunk.
_PNG_WIDTH = 756
_TALLEST = 1.5  # times the width
_CAPTION_HEIGHT, _CAPTION_SIZE = 26, 14
_NOTE_HEIGHT, _NOTE_SIZE = 15, 11
_CAPTION_PAPER, _CAPTION_INK = "#0B1117", "#E6EDF3"


def to_png(frame: Frame) -> bytes:
    """Return a frame as a file's content."""
    file = io.BytesIO()
    render(frame, _PNG_WIDTH).save(file, "PNG")
    return file.getvalue()


def render(frame: Frame, width: int, notes: Sequence[str] = ()) -> "Image":
    """Return a frame as a picture `width` pixels wide, with its caption and `notes` below."""
    from PIL import Image, ImageDraw

    unit = min(width / frame.width, _TALLEST * width / frame.height)
    scale, height = _SMOOTHING * unit, math.ceil(unit * frame.height - 1e-6)
    large = Image.new("RGB", (round(scale * frame.width), _SMOOTHING * height), frame.background)
    pen = ImageDraw.Draw(large)

    def corners(left: float, top: float, wide: float, tall: float) -> list[int]:
        left, top = round(left * scale), round(top * scale)
        return [
            left,
            top,
            left + max(round(wide * scale) - 1, 0),
            top + max(round(tall * scale) - 1, 0),
        ]

    def disc(x: float, y: float, radius: float, colour: str) -> None:
        pen.ellipse(corners(x - radius, y - radius, 2 * radius, 2 * radius), colour)

    for shape in frame.shapes:
        match shape:
            case Box(left, top, wide, tall, colour, radius):
                pen.rounded_rectangle(corners(left, top, wide, tall), radius * scale, colour)
            case Disc():
                disc(*shape)
            case Line(points, thickness, colour):
                path = [(x * scale - 0.5, y * scale - 0.5) for x, y in points]  # Pixel centres.
                pen.line(path, colour, round(thickness * scale) + 1)
                for point in points:
                    disc(*point, thickness / 2, colour)
            case Polygon(points, colour):
                pen.polygon([(x * scale - 0.5, y * scale - 0.5) for x, y in points], colour)
            case Text(x, y, size, text, colour):
                pen.text((x * scale, y * scale), text, colour, _font(round(size * scale)), "mm")

    lines = [line for note in notes for line in textwrap.wrap(note, width // 6)]
    picture = Image.new(
        "RGB", (width, height + _CAPTION_HEIGHT + _NOTE_HEIGHT * len(lines)), _CAPTION_PAPER
    )
    picture.paste(large.reduce(_SMOOTHING), ((width - large.width // _SMOOTHING) // 2, 0))
    place = (8, height + _CAPTION_HEIGHT / 2)
    ImageDraw.Draw(picture).text(place, frame.caption, _CAPTION_INK, _font(_CAPTION_SIZE), "lm")
    for number, line in enumerate(lines):
        place = (8, height + _CAPTION_HEIGHT - 2 + _NOTE_HEIGHT * number)
        ImageDraw.Draw(picture).text(place, line, _CAPTION_INK, _font(_NOTE_SIZE))
    return picture


@functools.cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(max(size, 1))
