"""Renders a game's frame with Pillow."""

import functools
import io
import itertools
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.exports.recording import hashable
from games.core.contract import Array
from games.core.drawing import Box, Disc, Frame, Line, Point, Polygon, Shape, Text

if TYPE_CHECKING:
    from PIL.Image import Image

_SMOOTHING = 2  # Shapes are drawn this many times too large, and shrunk.
_MOST_STALE = 100  # With more changes than this, a whole picture is quicker to draw.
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
_LINE_SPACING = 4  # Pillow's.
_SLACK = 1  # How far rounding may take a shape past its outline.

_Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels. The last two lie just outside it."""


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
    return Painter(width, notes).paint(frame)


class Painter:
    """Renders frames as `render` does, but draws again only what has changed since the last."""

    def __init__(self, width: int, notes: Sequence[str] = ()) -> None:
        self._width = width
        letters = (width - 2 * _TEXT_MARGIN) // _NOTE_LETTER_WIDTH
        self._notes = [line for note in notes for line in textwrap.wrap(_one_line(note), letters)]
        self._layout: tuple[float, float, str] | None = None
        """The size and the background of the last frame."""

    def paint(self, frame: Frame) -> "Image":
        """Return the picture of a frame."""
        from PIL import ImageDraw

        if self._layout != (layout := (frame.width, frame.height, frame.background)):
            self._layout = layout
            self._start(frame)
        self._update(self._pieces(frame.shapes), frame.background)
        picture = self._paper.copy()
        picture.paste(self._board, ((self._width - self._large.width // _SMOOTHING) // 2, 0))
        caption = _one_line(frame.caption)
        place = (_TEXT_MARGIN, self._board.height + _CAPTION_HEIGHT / 2)
        font = _fitting_font(caption, _CAPTION_SIZE, self._width - 2 * _TEXT_MARGIN)
        ImageDraw.Draw(picture).text(place, caption, _CAPTION_INK, font, anchor="lm")
        return picture

    def _start(self, frame: Frame) -> None:
        """Make an empty board of a frame's size, and the paper with the notes."""
        from PIL import Image, ImageDraw

        width = self._width
        unit = min(width / frame.width, _TALLEST * width / frame.height)  # In pixels.
        height = math.ceil(unit * frame.height - 1e-6)  # A rounding error must not add a row.
        self._scale = _SMOOTHING * unit
        size = (round(self._scale * frame.width), _SMOOTHING * height)
        self._large = Image.new("RGB", size, frame.background)
        self._board = Image.new("RGB", (math.ceil(size[0] / _SMOOTHING), height))
        self._shapes: list[Shape] = []
        self._extents: dict[Shape, _Rectangle] = {}

        full_height = height + _CAPTION_HEIGHT + _NOTE_HEIGHT * len(self._notes)
        self._paper = Image.new("RGB", (width, full_height), _CAPTION_PAPER)
        for number, line in enumerate(self._notes):
            place = (_TEXT_MARGIN, height + _CAPTION_HEIGHT - 2 + _NOTE_HEIGHT * number)
            font = _fitting_font(line, _NOTE_SIZE, width - 2 * _TEXT_MARGIN)
            ImageDraw.Draw(self._paper).text(place, line, _CAPTION_INK, font)

    def _pieces(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Return shapes that draw the same. Of a line that moves, most segments stay."""
        pieces: list[Shape] = []
        for shape in map(hashable, shapes):
            if isinstance(shape, Line) and len(shape.points) > 2:
                segments: Any = itertools.pairwise(shape.points)
                pieces += [Line(ends, shape.width, shape.colour) for ends in segments]
            else:
                pieces.append(shape)
        return pieces

    def _update(self, shapes: list[Shape], background: str) -> None:
        """Make the board show these shapes.

        All that touch a stale rectangle are drawn whole on the large image, which spoils that
        elsewhere. So only those rectangles are taken from it.
        """
        old, known = self._shapes, self._extents
        extents = {shape: known.get(shape) or self._extent(shape) for shape in shapes}
        self._shapes, self._extents = shapes, extents
        changed = [known[shape] for shape in known if shape not in extents]
        changed += [extents[shape] for shape in extents if shape not in known]
        stale = [area for area in set(changed) if area[0] < area[2] and area[1] < area[3]]
        staying = [shape for shape in old if shape in extents]
        is_in_order = staying == [shape for shape in shapes if shape in known]
        if not staying or not is_in_order or len(stale) > _MOST_STALE:
            stale = [(0, 0, *self._large.size)]

        for area in stale:
            self._large.paste(background, area)
        touching = _overlapping(list(map(extents.__getitem__, shapes)), stale)
        _draw_shapes(self._large, list(itertools.compress(shapes, touching)), self._scale)
        for area in stale:
            corner = (area[0] // _SMOOTHING, area[1] // _SMOOTHING)
            self._board.paste(self._large.reduce(_SMOOTHING, area), corner)

    def _extent(self, shape: Shape) -> _Rectangle:
        """Return a rectangle of the large image around a shape, in whole pixels of the board."""
        xs, ys = _corners_around(shape, self._scale)
        first = [_SMOOTHING * math.floor(min(one) / _SMOOTHING - _SLACK) for one in (xs, ys)]
        last = [_SMOOTHING * math.ceil(max(one) / _SMOOTHING + _SLACK) for one in (xs, ys)]
        width, height = self._large.size
        return max(first[0], 0), max(first[1], 0), min(last[0], width), min(last[1], height)


def _corners_around(shape: Shape, scale: float) -> tuple[list[float], list[float]]:
    """Return some x and some y, in pixels, between which all of a shape lies."""
    reach = 0.0
    match shape:
        case Box(left, top, width, height):
            points = [(left, top), (float(left) + float(width), float(top) + float(height))]
        case Disc(x, y, reach):
            points = [(x, y)]
        case Line(points, width):
            reach = width / 2
        case Polygon(points):
            pass
        case Text(x, y, size, text):
            lines = text.splitlines() or [""]
            font = _font(round(size * scale))
            half_width = max(font.getlength(line) for line in lines) / scale / 2
            points = [(x - half_width, y), (x + half_width, y)]
            reach = len(lines) * (abs(size) + _LINE_SPACING / scale)
    sides = (-float(reach), float(reach))
    xs = [(float(x) + side) * scale for x, _ in points for side in sides]
    ys = [(float(y) + side) * scale for _, y in points for side in sides]
    return xs or [0], ys or [0]


def _overlapping(rectangles: list[_Rectangle], others: list[_Rectangle]) -> Array:
    """Return for each rectangle whether it overlaps any of the others."""
    sides = np.fromiter(itertools.chain.from_iterable(rectangles), np.int32).reshape(-1, 4)
    left, top, right, bottom = sides.T.copy()
    other = np.array(others, np.int32).reshape(-1, 4, 1)
    is_across = (left < other[:, 2]) & (other[:, 0] < right)
    is_along = (top < other[:, 3]) & (other[:, 1] < bottom)
    return np.asarray((is_across & is_along).any(axis=0))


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
