"""Games for evolution to play, and the contract that a new one follows."""

import sys

from games.core import maths
from games.core.chance import random_below, random_normal, random_uniform
from games.core.conformance import check_game
from games.core.contract import Agent, Game, Observer, new_record
from games.core.drawing import Box, Disc, Frame, Line, Polygon, Text
from games.core.errors import ConformanceError, InputError
from games.core.look_ahead import PositionObserver
from games.core.settings import setting
from games.core.two_players import TwoPlayerGame
from games.jit.kernel import kernel

sys.modules["games.maths"] = maths  # So `from games.maths import exp` works too.

__all__ = [
    "Agent",
    "Box",
    "ConformanceError",
    "Disc",
    "Frame",
    "Game",
    "InputError",
    "Line",
    "Observer",
    "Polygon",
    "PositionObserver",
    "Text",
    "TwoPlayerGame",
    "check_game",
    "kernel",
    "maths",
    "new_record",
    "random_below",
    "random_normal",
    "random_uniform",
    "setting",
]
