"""The kits and genomes that the page plays with. `static/supply.js` is the other end."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from evo.config.tree import Tree
from evo.plugins.allowed import AllowedCode
from evo.policies.kinds import agent_player
from evo.store.policy import Policy
from evo.viewer.catalogue import game_to_json
from evo.viewer.net_view import as_text, plan_of
from evo.viewer.web.files import Files
from evo.viewer.web.kits import Kit, game_kit, player_kit
from games.core.coach import Coach
from games.core.contract import Game
from games.core.errors import InputError
from games.core.replay import opening, picture
from games.core.settings import expected_value
from games.jit.hashing import is_own


class NotForBrowserError(InputError):
    """A game or a player cannot run in a browser. The message is the reason alone."""


class Supply:
    """Builds each kit once. Its methods may be called from several threads at once.

    They raise NotForBrowserError where there can be no kit.
    """

    def __init__(self) -> None:
        self.files = Files()
        self._built: dict[str, Kit | str] = {}
        """Each kit, or the reason why there is none."""
        self._locks: dict[str, threading.Lock] = {}

    def edition(self, game: Game) -> Tree:
        """Return what the page needs to play a game, with any values of its live settings."""
        kit = self._game_kit(game)
        if not is_own(type(game)):  # A drawing that always fails then does so here, in Python.
            tables = game.tables()
            picture(game, tables, opening(game, tables, 0))
        return describe_edition(game, kit)

    def player(self, policy: Policy, coach: Coach | None = None) -> Tree:
        """Return the names of a policy's kit and genome, and the game settings that they need."""
        player, game = policy.player, policy.player.game
        live = self._game_kit(game).live
        key = f"{player.sections()} {player.meaning} {coach is None}"
        kit = self._once(key, lambda: player_kit(player, live, self.files, coach))
        fixed = {name: str(value) for name, value in game.settings.items() if name not in kit.live}
        return {"file": kit.file, "genome": self.genome(policy), "fixed": fixed}

    def coach(self, game: Any, code: AllowedCode) -> Tree:
        """Return the same for a game's coach."""
        coach = game.coach(game)
        player = agent_player(coach.agent, code)
        return self.player(Policy(player, player.untrained_genome()), coach)

    def genome(self, policy: Policy) -> str:
        """Return the name of the file that holds a genome, and the plan of its net's picture."""
        genes = np.asarray(policy.genome, np.float32)
        params = as_text(policy.player.params(genes), np.float64)
        content = {"genes": as_text(genes, np.float32), "params": params, "net": plan_of(policy)}
        return self.files.add_json(content)

    def _game_kit(self, game: Game) -> Kit:
        return self._once(f"{id(type(game))} {game.settings}", lambda: game_kit(game, self.files))

    def _once(self, key: str, build: Callable[[], Kit]) -> Kit:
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


def describe_edition(game: Game, kit: Kit | None) -> Tree:
    """Return a game, and what the page needs to tell which links its kit can play."""
    settings: dict[str, Tree] = {}
    for name, field in game.setting_fields().items():
        value = getattr(game, name)
        settings[name] = {"text": str(value), "default": str(field.default)}
        if kit and name in kit.live:
            expected = expected_value(type(game), name)
            settings[name] |= {"isWhole": isinstance(value, int), "expected": expected}
    file = kit.file if kit else None
    return {"json": game_to_json(game), "version": game.version, "settings": settings, "file": file}
