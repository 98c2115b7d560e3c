"""What passes `evo.check` can be shown by every renderer, and the rest is refused by name."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import games
from evo.exports.gif import to_gif
from evo.exports.picture import Painter, render, to_png
from evo.exports.recording import Recording
from games.core.drawing import Box, Disc, Frame, Line, Polygon, Sprite, Text
from games.snake import Snake

POINTS = [(0, 0), (2, 0), (1, 2)]
RED = "#ff0000"


def frame_of(points=POINTS, number=int):
    shapes = [
        games.Polygon(points, RED),
        games.Line(points, number(1), RED),
        games.Box(number(0), number(1), number(1), number(1), RED),
        games.Disc(number(1), number(1), number(1), RED),
        games.Text(number(1), number(1), number(1), "a", RED),
    ]
    return games.Frame(number(3), number(3), "#000000", shapes, "")


def as_json(frame):
    recording = Recording()
    sprite = Sprite(frame.shapes, offset=frame.shapes[0].points[1])
    return json.loads(json.dumps([recording.add(frame), recording.add(sprite), recording.shapes]))


def check(frame):
    class Drawn(Snake):
        observers = agents = ()

        def draw(self, state, tables):
            return frame

    games.check_game(Drawn(size=5), episodes=1)


@pytest.mark.parametrize(
    "frame",
    [
        frame_of(np.array(POINTS)),
        frame_of(np.array(POINTS, np.float32)),
        frame_of(tuple(map(list, POINTS))),
        frame_of(list(np.array(POINTS))),
        frame_of(number=np.int64),
        frame_of(number=np.uint8),
        frame_of(number=np.float32),
    ],
)
def test_numpys_numbers_and_arrays_are_drawn_as_pythons_are(frame):
    check(frame)
    assert as_json(frame) == as_json(frame_of())
    assert to_png(frame) == to_png(frame_of())


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (games.Polygon(np.zeros((3, 3)), RED), "pairs"),
        (games.Polygon([0, 0, 2, 0, 1, 2], RED), "pairs"),
        (games.Line([], 1, RED), "pairs"),
        (games.Line(zip([0, 1], [0, 1], strict=True), 1, RED), "pairs"),
        (games.Disc(np.nan, 1, 1, RED), "a finite number"),
        (games.Disc(np.ones(2), 1, 1, RED), "a finite number"),
        (games.Disc("1", 1, 1, RED), "a finite number"),
        (games.Disc(1, 1, 1, (255, 0, 0)), "a colour"),
        (games.Disc(1, 1, 1, "ff0000"), "a colour"),
        (games.Text(1, 1, 1, 7, RED), "text"),
    ],
)
def test_a_shape_that_cannot_be_drawn_fails_the_check(shape, words):
    with pytest.raises(games.ConformanceError, match=f"(?s){type(shape).__name__} the .*{words}"):
        check(games.Frame(3, 3, "#000000", [shape], ""))


PLACES = st.integers(-12, 60).map(lambda number: number / 7)
SIZES = st.integers(0, 20).map(lambda number: number / 9)
COLOURS = st.sampled_from(["#FF0000", "#00FF88", "#FFFFFF"])
PATHS = st.lists(st.tuples(PLACES, PLACES), min_size=3, max_size=5)
SHAPES = st.one_of(
    st.builds(Box, PLACES, PLACES, SIZES, SIZES, COLOURS, SIZES),
    st.builds(Disc, PLACES, PLACES, SIZES, COLOURS),
    st.builds(Line, PATHS, SIZES, COLOURS),
    st.builds(Polygon, PATHS, COLOURS),
    st.builds(Text, PLACES, PLACES, SIZES, st.sampled_from(["", "Wj", "Å\ng\n2048"]), COLOURS),
)


@given(st.lists(SHAPES, min_size=1, max_size=8), st.data())
def test_a_painter_that_draws_only_changes_gives_the_same_pictures(shapes, data):
    painter = Painter(101, ["A note"])
    for number in range(6):
        shown = [shape for shape in shapes if data.draw(st.integers(0, 3))]
        shown += data.draw(st.lists(st.sampled_from(shapes), max_size=1))
        frame = Frame(5 if number == 5 else 7, 9, "#102030", shown, f"step {number}")
        assert painter.paint(frame).tobytes() == render(frame, 101, ["A note"]).tobytes()


def test_a_gif_shows_each_frame_for_its_time():
    colours = np.random.default_rng(0).integers(2, size=(4, 9, 7, 3), dtype=np.uint8) * 255
    colours[2] = colours[1]
    frames = [Image.fromarray(pixels) for pixels in colours]
    gif = Image.open(io.BytesIO(to_gif(frames, 100 / 3, frames[0].quantize(), "ours")))
    assert (gif.info["comment"], gif.info["loop"]) == (b"ours", 0)
    seen = [
        (np.array(one.convert("RGB")), one.info["duration"]) for one in ImageSequence.Iterator(gif)
    ]
    assert np.array_equal([pixels for pixels, _ in seen], colours)
    assert [duration for _, duration in seen] == [30, 40, 30, 2500]
