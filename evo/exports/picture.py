"""Renders a game's frame with Pillow."""

import functools
import io
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from games.core.drawing import Box, Disc, Frame, Line, Point, Polygon, Shape, Text

if TYPE_CHECKING:
    from PIL.Image import Image

_SMOOTHING = 2  # Shapes are drawn this many times too large, and shrunk.
_PNG_WIDTH = 756
_TALLEST = 1.5  # A frame is drawn at most this many times as tall as the picture is wide.
_CAPTION_PAPER = "#0B1117"
_CAPTION_INK = "#E6EDF3"

# In pixels.
_TEXT_MARGIN = 8
_CAPTION_HEIGHT = 26
_CAPTION_SIZE = 13
_NOTE_HEIGHT = 15
_NOTE_SIZE = 11
_NOTE_LETTER_WIDTH = 6
_SMALLEST_SIZE = 8


def to_png(frame: Frame, description: str = "") -> bytes:
    """Return the content of a PNG file that shows a frame."""
    from PIL.PngImagePlugin import PngInfo

    file, notes = io.BytesIO(), PngInfo()
    if description:
        notes.add_text("Description", description)
    render(frame, _PNG_WIDTH).save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def render(frame: Frame, width: int, notes: Sequence[str] = ()) -> "Image":
    """Return a frame as a picture `width` pixels wide, with its caption and `notes` below."""
    from PIL import Image, ImageDraw

    unit = min(width / frame.width, _TALLEST * width / frame.height)  # In pixels.
    height = math.ceil(unit * frame.height - 1e-6)  # A rounding error must not add a row.
    scale = _SMOOTHING * unit
    large = Image.new("RGB", (round(scale * frame.width), _SMOOTHING * height), frame.background)
    _draw_shapes(large, frame.shapes, scale)

    lines = []
    for note in notes:
        lines += textwrap.wrap(_one_line(note), (width - 2 * _TEXT_MARGIN) // _NOTE_LETTER_WIDTH)
    full_height = height + _CAPTION_HEIGHT + _NOTE_HEIGHT * len(lines)
    picture = Image.new("RGB", (width, full_height), _CAPTION_PAPER)
    left = (width - large.width // _SMOOTHING) // 2
    picture.paste(large.reduce(_SMOOTHING), (left, 0))

    pen = ImageDraw.Draw(picture)
    room = width - 2 * _TEXT_MARGIN
    place = (_TEXT_MARGIN, height + _CAPTION_HEIGHT / 2)
    caption = _one_line(frame.caption)
    pen.text(place, caption, _CAPTION_INK, _fitting_font(caption, _CAPTION_SIZE, room), anchor="lm")
    for number, line in enumerate(lines):
        place = (_TEXT_MARGIN, height + _CAPTION_HEIGHT - 2 + _NOTE_HEIGHT * number)
        pen.text(place, line, _CAPTION_INK, _fitting_font(line, _NOTE_SIZE, room))
    return picture


def _draw_shapes(image: "Image", shapes: Sequence[Shape], scale: float) -> None:
    """Draw shapes on an image, with `scale` pixels for each of the game's units."""
    from PIL import ImageDraw

    pen = ImageDraw.Draw(image)

    def bounds(left: float, top: float, width: float, height: float) -> list[int]:
        """Return the x and y of a rectangle's first pixel, and then those of its last."""
        first_x, first_y = round(left * scale), round(top * scale)
        last_x = first_x + max(round(width * scale) - 1, 0)
        last_y = first_y + max(round(height * scale) - 1, 0)
        return [first_x, first_y, last_x, last_y]

    def pixel_centres(points: list[Point]) -> list[Point]:
        return [(x * scale - 0.5, y * scale - 0.5) for x, y in points]

    def draw_disc(x: float, y: float, radius: float, colour: str) -> None:
        pen.ellipse(bounds(x - radius, y - radius, 2 * radius, 2 * radius), colour)

    for shape in shapes:
        match shape:
            case Box(left, top, width, height, colour, radius):
                pen.rounded_rectangle(bounds(left, top, width, height), radius * scale, colour)
            case Disc(x, y, radius, colour):
                draw_disc(x, y, radius, colour)
            case Line(points, width, colour):
                pen.line(pixel_centres(points), colour, round(width * scale) + 1)
                for x, y in points:  # These make the ends and the corners round.
                    draw_disc(x, y, width / 2, colour)
            case Polygon(points, colour):
                pen.polygon(pixel_centres(points), colour)
            case Text(x, y, size, text, colour):
                font = _font(round(size * scale))
                lines = "\n".join(text.splitlines())  # Pillow fails on any other line break.
                pen.text((x * scale, y * scale), lines, colour, font, anchor="mm")


def _one_line(text: str) -> str:
    """Return a text with a space for each line break, of whatever kind."""
    return " ".join(text.splitlines())


def _fitting_font(line: str, size: int, room: int) -> Any:
    """Return the font of this size, or a smaller one in which `line` fits `room` pixels."""
    while size > _SMALLEST_SIZE and _font(size).getlength(line) > room:
        size -= 1
    return _font(size)


@functools.cache
def _font(size: int) -> Any:
    """Return DejaVu Sans, which comes with Matplotlib. Pillow's own font has little but ASCII."""
    import matplotlib
    from PIL import ImageFont

    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(path, max(size, 1))
