"""Replays an episode while the environment renders it."""

import copy
import math
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from games.contract import Array, Film
from games.errors import InputError
from games.gym.checks import wrong

_USUAL_RATE = 30
_SLOWEST_RATE = 10
_FASTEST_RATE = 50  # A GIF can show no more frames a second.


def film(game: Any, seed: int, moves: Sequence[Any], most_frames: int) -> Film:
    """Return an episode of a game whose environment can render arrays.

    It runs in the environment's own time, unless it would then be under _SLOWEST_RATE.
    """
    rate = game.steps_per_second or _USUAL_RATE
    stride = max(math.ceil(rate / _FASTEST_RATE), math.ceil(len(moves) / (most_frames - 1)))
    rendering = copy.copy(game)
    rendering.options = (game.options or {}) | {"render_mode": "rgb_array"}
    return Film(
        _frames(rendering, seed, moves, stride), max(rate / stride, min(rate, _SLOWEST_RATE))
    )


def _frames(game: Any, seed: int, moves: Sequence[Any], stride: int) -> Iterator[Array]:
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if not has_screen:
        os.environ.setdefault("MUJOCO_GL", "egl")
    state = game.new_states(1)[0]
    try:
        game.reset(state, None, seed)
        yield _rendered(state)
        for number, move in enumerate(moves, start=1):
            goes_on = game.step(state, None, move)
            if number % stride == 0 or not goes_on:
                yield _rendered(state)
            if not goes_on:
                return
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        advice = ""
        if "mujoco" in traceback.format_exc():
            advice = " Without a screen, MuJoCo needs EGL: apt install libegl1 libgl1-mesa-dri"
        problem = f"game.id={game.id} could not render: {reason.rstrip('.')}."
        raise InputError(problem + advice) from error
    finally:
        game.close_state(state)


def _rendered(state: Any) -> Array:
    frame = state.environment.render()
    if frame is None:
        raise InputError("`render` gave None. A `make` of your own must pass on `self.options`.")
    if np.ndim(frame) != 3 or np.shape(frame)[2] not in (3, 4):
        raise wrong("result of `render`", frame, "an array of shape (height, width, 3)")
    return np.array(frame, np.uint8)[..., :3]
