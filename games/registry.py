"""Finds the games: each folder of this package that defines `GAME`."""

import functools
import importlib
import pkgutil
from pathlib import Path

from games.contract import Agent, Game, Observer
from games.hashing import is_own
from games.random_agent import RandomAgent


@functools.cache
def all_games() -> dict[str, type[Game]]:
    """Return the built-in games by name."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    found = [importlib.import_module(f"games.{m.name}").GAME for m in modules if m.ispkg]
    return {game.name: game for game in found}


def agents_of(game: Game) -> dict[str, type[Agent]]:
    """Return the hand-made agents that can play `game`, by name."""
    return {RandomAgent.name: RandomAgent} | {agent.name: agent for agent in game.agents}


def observers_of(game: Game) -> dict[str, type[Observer]]:
    """Return a game's observers by name. One of the user's hides one of ours of the same name."""
    users = {kind.name: kind for kind in game.observers if not is_own(kind)}
    return {kind.name: kind for kind in game.observers} | users
