"""Builds the bundles and genome files that `static/bundles.js` asks for."""

import threading
from collections.abc import Callable

import numpy as np

from evo.config.tree import Tree
from evo.store.policy import Policy
from evo.viewer.catalogue import game_to_json
from evo.viewer.net_view import as_text, plan_of
from evo.viewer.web.bundles import Bundle, game_bundle, player_bundle
from evo.viewer.web.files import Files
from games.core.coach import Coach
from games.core.contract import Game
from games.core.errors import InputError
from games.core.replay import opening, picture
from games.core.settings import expected_value
from games.jit.hashing import is_own


class NotForBrowserError(InputError):
    """A game or a player cannot run in a browser. The message is the reason alone."""


class BundleBuilder:
    """Builds each bundle once. Its methods may be called from several threads at once.

    They raise NotForBrowserError where there can be no bundle.
    """

    def __init__(self) -> None:
        self.files = Files()
        self._built: dict[str, Bundle | str] = {}
        """Each bundle, or the reason why there is none."""
        self._locks: dict[str, threading.Lock] = {}

    def spec(self, game: Game) -> Tree:
        """Return what the page needs to play a game, with any values of its live settings."""
        bundle = self._game_bundle(game)
        if not is_own(type(game)):  # A drawing that always fails then does so here, in Python.
            tables = game.tables()
            picture(game, tables, opening(game, tables, 0))
        return describe_spec(game, bundle)

    def player(self, policy: Policy, coach: Coach | None = None) -> Tree:
        """Return the files of a policy's bundle and genome, and the game settings they need."""
        player, game = policy.player, policy.player.game
        live = self._game_bundle(game).live
        key = f"{player.sections()} {player.meaning} {coach is None}"
        bundle = self._once(key, lambda: player_bundle(player, live, self.files, coach))
        fixed = {
            name: str(value) for name, value in game.settings.items() if name not in bundle.live
        }
        return {"file": bundle.file, "genome": self.genome(policy), "fixed": fixed}

    def genome(self, policy: Policy) -> str:
        """Return the name of the file that holds a genome, and the plan of its net's picture."""
        genes = np.asarray(policy.genome, np.float32)
        params = as_text(policy.player.params(genes), np.float64)
        content = {"genes": as_text(genes, np.float32), "params": params, "net": plan_of(policy)}
        return self.files.add_json(content)

    def _game_bundle(self, game: Game) -> Bundle:
        return self._once(
            f"{id(type(game))} {game.settings}", lambda: game_bundle(game, self.files)
        )

    def _once(self, key: str, build: Callable[[], Bundle]) -> Bundle:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._built:
                try:
                    self._built[key] = build()
                except InputError as error:
                    self._built[key] = str(error).rstrip(".")
        built = self._built[key]
        if isinstance(built, str):
            raise NotForBrowserError(built)
        return built


def describe_spec(game: Game, bundle: Bundle | None) -> Tree:
    """Return a game, and what the page needs to tell which links its bundle can play."""
    settings: dict[str, Tree] = {}
    for name, field in game.setting_fields().items():
        value = getattr(game, name)
        settings[name] = {"text": str(value), "default": str(field.default)}
        if bundle and name in bundle.live:
            expected = expected_value(type(game), name)
            settings[name] |= {"isWhole": isinstance(value, int), "expected": expected}
    file = bundle.file if bundle else None
    return {"json": game_to_json(game), "version": game.version, "settings": settings, "file": file}
