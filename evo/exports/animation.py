"""An animated GIF of one episode."""

import io
import math
from typing import TYPE_CHECKING

from evo.play.episode import Episode
from evo.store.policy import Policy
from games.drawing import Box, Disc, Frame, Line

if TYPE_CHECKING:
    from PIL.Image import Image

_SMOOTHING = 2  # Shapes are drawn this many times too large, and shrunk.
_CAPTION_HEIGHT, _CAPTION_SIZE = 26, 14
_CAPTION_PAPER, _CAPTION_INK = "#0B1117", "#E6EDF3"
_FRAME_MS, _LAST_FRAME_MS = 40, 2500


def animate(
    policy: Policy, seed: int, most_frames: int, width: int = 400
) -> tuple[bytes, dict[str, float]]:
    """Play the episode `seed`. Return it as a GIF, and its stats.

    A game with more steps than `most_frames` is shown from start to end, but with steps skipped.
    """
    from PIL import Image

    episode = Episode(policy.player, policy.genome, seed)
    again, moves = episode.copy(), []
    while episode.alive:
        moves.append(episode.choice())
        episode.step(moves[-1])
    stride = math.ceil(len(moves) / (most_frames - 1))

    # One palette for all frames keeps colours from flickering, and lets a frame hold only changes.
    ends = [render(position.frame(), width) for position in (again, episode)]
    sheet = Image.new("RGB", (2 * width, ends[0].height))
    for index, picture in enumerate(ends):
        sheet.paste(picture, (index * width, 0))
    palette = sheet.quantize(127, Image.Quantize.MAXCOVERAGE)

    pictures = [ends[0].quantize(palette=palette, dither=Image.Dither.NONE)]
    for number, move in enumerate(moves, 1):
        again.step(move)
        if number % stride == 0 or not again.alive:
            pictures.append(
                render(again.frame(), width).quantize(palette=palette, dither=Image.Dither.NONE)
            )
    durations, file = [_FRAME_MS] * (len(pictures) - 1) + [_LAST_FRAME_MS], io.BytesIO()
    pictures[0].save(
        file, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0
    )
    return file.getvalue(), episode.stats()


def render(frame: Frame, width: int) -> "Image":
    """Return a frame as a picture `width` pixels wide, with its caption below."""
    from PIL import Image, ImageDraw

    scale = _SMOOTHING * width / frame.width
    height = round(width * frame.height / frame.width)
    large = Image.new("RGB", (_SMOOTHING * width, _SMOOTHING * height), frame.background)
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

    picture = Image.new("RGB", (width, height + _CAPTION_HEIGHT), _CAPTION_PAPER)
    picture.paste(large.reduce(_SMOOTHING))
    place = (8, height + _CAPTION_HEIGHT / 2)
    ImageDraw.Draw(picture).text(
        place, frame.caption, _CAPTION_INK, anchor="lm", font_size=_CAPTION_SIZE
    )
    return picture
