"""Games for evolution to play, and the contract that a new one follows."""

from games.chance import random_below, random_normal, random_uniform
from games.conformance import check_game
from games.contract import Agent, Game, Observer, new_record
from games.drawing import Box, Disc, Frame, Line, Polygon, Text
from games.errors import ConformanceError, InputError
from games.kernel import kernel
from games.look_ahead import PositionObserver
from games.settings import setting
from games.two_players import TwoPlayerGame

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
    "new_record",
    "random_below",
    "random_normal",
    "random_uniform",
    "setting",
]
