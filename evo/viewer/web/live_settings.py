"""Finds which settings of a game a page can change by itself.

Such a setting is called live. The page builds the tables and the memories anew for each value. A
setting that is read anywhere else is fixed, and another value needs another bundle.
"""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from games.core.contract import Game

T = TypeVar("T")


class LiveSetting(BaseException):
    """A live setting was read. Like an interrupt, this gets past a game's `except Exception`."""

    def __init__(self, name: str, game: Game) -> None:
        super().__init__(name)
        self.name = name
        self.game = game


def number_settings(game: Game) -> list[str]:
    """Return the settings that could be live."""
    return [name for name, value in game.settings.items() if type(value) in (int, float)]


def with_most_live(
    game: Game, wanted: Collection[str], build: Callable[[Game], T]
) -> tuple[T, list[str]]:
    """Call `build` on a watched copy of a game, with as many of the `wanted` live as it allows.

    Return what it has built, and those settings.
    """
    live = list(wanted)
    while True:
        try:
            return build(_watched(game, live)), live
        except LiveSetting as read:
            live.remove(read.name)


def _watched(game: Game, live: Collection[str]) -> Game:
    """Return a copy of a game that raises LiveSetting whenever one of `live` is read."""
    kind = type(game)
    unchecked = [game.settings]

    def read(self: Game, name: str) -> Any:
        if name in live:
            raise LiveSetting(name, self)
        if name == "settings" and unchecked:  # Every game reads them once, to check their bounds.
            return unchecked.pop()
        return object.__getattribute__(self, name)

    members = {"__getattribute__": read, "name": kind.name, "__module__": kind.__module__}
    copy: Game = type(kind.__name__, (kind,), members)(**game.settings)
    unchecked.clear()
    return copy
