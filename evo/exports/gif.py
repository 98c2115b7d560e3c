"""Writes a GIF frame by frame, each with only the pixels that have changed.

Pillow's `save_all` gives the same pictures, but keeps all frames in memory, and is slower to
compare them than the game is to draw them.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from games.core.contract import Array

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_COLOURS = 255
_TRANSPARENT = MOST_COLOURS  # The palette's last place.
_STAYS = 1  # The disposal method by which the next frame is drawn over this one.
_TICK_MS = 10
_LAST_FRAME_MS = 2500
_TRAILER = b";"


def to_gif(frames: Iterable["Image"], frame_ms: float, palette: "Image", comment: str) -> bytes:
    """Return a looping GIF of RGB frames, in the colours of `palette`, an image of mode P."""
    from PIL import GifImagePlugin, Image

    def tick_of(number: int) -> int:
        """A GIF counts in hundredths of a second. Rounding each start keeps the time true."""
        return _TICK_MS * round(number * frame_ms / _TICK_MS)

    images = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first = next(images)
    colours = palette.getpalette() or []
    first.putpalette(colours + [0] * (3 * 256 - len(colours)))
    parts, _ = GifImagePlugin.getheader(first, info={"loop": 0, "comment": comment})
    changes = itertools.chain(_changes(first, images), [None])
    for number, (change, following) in enumerate(itertools.pairwise(changes)):
        assert change is not None
        pixels, corner = change
        duration = tick_of(number + 1) - tick_of(number) if following else _LAST_FRAME_MS
        options = {"transparency": _TRANSPARENT} if number else {}
        data = GifImagePlugin.getdata(
            Image.fromarray(pixels), corner, duration=duration, disposal=_STAYS, **options
        )
        parts.append(b"".join(data))
    return b"".join([*parts, _TRAILER])


def _changes(first: "Image", others: Iterable["Image"]) -> Iterator[tuple[Array, tuple[int, int]]]:
    """Yield the rectangle in which each frame differs from the last, and its top left corner."""
    shown = np.asarray(first)
    yield shown, (0, 0)
    for image in others:
        pixels = np.asarray(image.crop((0, 0, *first.size)))
        is_changed = pixels != shown
        rows, columns = _span(is_changed.any(axis=1)), _span(is_changed.any(axis=0))
        change = np.where(is_changed[rows, columns], pixels[rows, columns], _TRANSPARENT)
        yield change, (columns.start, rows.start)
        shown = pixels


def _span(is_changed: Array) -> slice:
    """Return the slice from the first change to the last. A frame needs at least one pixel."""
    places = np.flatnonzero(is_changed).tolist() or [0]
    return slice(places[0], places[-1] + 1)
