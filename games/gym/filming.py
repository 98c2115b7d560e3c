"""Replays an episode while the environment renders it."""

import math
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from games.contract import Array, Film
from games.errors import InputError
from games.gym.checks import wrong

_USUAL_RATE = 30
_FASTEST_RATE = 50  # A GIF can show no more frames a second.


def film(game: Any, seed: int, moves: Sequence[Any], most_frames: int) -> Film:
    """Return an episode of a game whose environment renders arrays.

    It runs in the environment's own time, unless it is too long for `most_frames`.
    """
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if not has_screen:
        os.environ.setdefault("MUJOCO_GL", "egl")
    rate = game.steps_per_second or _USUAL_RATE
    stride_in_time = math.ceil(rate / _FASTEST_RATE)
    stride = max(stride_in_time, math.ceil(len(moves) / (most_frames - 1)))
    return Film(_frames(game, seed, moves, stride), rate / stride_in_time)


def _frames(game: Any, seed: int, moves: Sequence[Any], stride: int) -> Iterator[Array]:
    state = game.new_states(1)[0]
    try:
        game.reset(state, None, seed)
        yield _rendered(game, state)
        for number, move in enumerate(moves, start=1):
            goes_on = game.step(state, None, move)
            if number % stride == 0 or not goes_on:
                yield _rendered(game, state)
            if not goes_on:
                return
    finally:
        game.close_state(state)


def _rendered(game: Any, state: Any) -> Array:
    try:
        frame = state.environment.render()
    except Exception as error:
        advice = ""
        if "mujoco" in type(state.environment.unwrapped).__module__:
            advice = " Without a screen, MuJoCo needs EGL: apt install libegl1 libgl1-mesa-dri"
        reason = f"{type(error).__name__}: {str(error).rstrip('.')}"
        raise InputError(f"game.id={game.id} could not render: {reason}.{advice}") from error
    if np.ndim(frame) != 3 or np.shape(frame)[2] not in (3, 4):
        raise wrong("result of `render`", frame, "an array of shape (height, width, 3)")
    return np.array(frame, np.uint8)[..., :3]
