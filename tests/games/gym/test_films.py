"""The colours of a film, whatever numbers an environment renders them in."""

import numpy as np
import pytest

import evo
from tests.support.environments import Scripted, game_of


def colours_filmed(dtype, *colours):
    class Painted(Scripted):
        metadata = {"render_modes": ["rgb_array"]}
        canvas = np.zeros((2, 2, len(colours[0])), dtype)

        def render(self):
            self.canvas[:] = colours[self.steps]
            return self.canvas

    film = game_of(Painted)().film_of(0, [0] * (len(colours) - 1), most_frames=10)
    frames = list(film.frames)
    assert all(frame.dtype == np.uint8 for frame in frames)
    return [frame[0, 0].tolist() for frame in frames]


@pytest.mark.parametrize(
    ("dtype", "rendered", "filmed"),
    [
        (np.float32, [(1, 0.2, 0), (0, 0, 0.4)], [[255, 51, 0], [0, 0, 102]]),
        (np.float64, [(1.02, -0.1, 0.2, 1)], [[255, 0, 51]]),
        (np.float64, [(255, 51, 0), (1, 1, 0)], [[255, 51, 0], [1, 1, 0]]),
        (np.bool_, [(True, False, True)], [[255, 0, 255]]),
        (np.uint8, [(1, 0, 1), (9, 255, 0)], [[1, 0, 1], [9, 255, 0]]),
        (np.uint16, [(65535, 13107, 0)], [[255, 51, 0]]),
        (np.int64, [(256, -1, 51)], [[255, 0, 51]]),
    ],
)
def test_a_film_has_the_colours_that_were_rendered(dtype, rendered, filmed):
    assert colours_filmed(dtype, *rendered) == filmed


def test_a_frame_with_nan_is_refused():
    with pytest.raises(evo.InputError, match="result of `render` has nan"):
        colours_filmed(np.float32, (np.nan, 0, 0))
