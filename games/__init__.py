"""Games for evolution to play, and the contract that a new one follows."""

from games.conformance import ConformanceError, check_game
from games.contract import Agent, Game, Observer, new_record
from games.errors import InputError
from games.kernel import kernel
from games.settings import setting

__all__ = [
    "Agent",
    "ConformanceError",
    "Game",
    "InputError",
    "Observer",
    "check_game",
    "kernel",
    "new_record",
    "setting",
]
