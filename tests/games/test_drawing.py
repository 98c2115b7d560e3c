"""What passes `evo.check` can be shown by every renderer, and the rest is refused by name."""

import json

import numpy as np
import pytest

import games
from evo.exports.picture import to_png
from evo.exports.recording import Recording
from games.core.drawing import Sprite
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
