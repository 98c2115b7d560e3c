"""Finds the games: each game's folder defines `GAME`."""

import functools
import importlib
import pkgutil
from pathlib import Path

from games.core.contract import Agent, Game, Observer
from games.core.random_agent import RandomAgent
from games.jit.hashing import is_own


@functools.cache
def all_games() -> dict[str, type[Game]]:
    """Return the built-in games by name."""
    modules = pkgutil.iter_modules([str(Path(__file__).parents[1])])
    names = [module.name for module in modules if module.name not in ("core", "jit")]
    found = [importlib.import_module(f"games.{name}").GAME for name in names]
    return {game.name: game for game in found}


def agents_of(game: Game) -> dict[str, type[Agent]]:
    """Return the hand-made agents that can play `game`, by name."""
    return {RandomAgent.name: RandomAgent} | {agent.name: agent for agent in game.agents}


def observers_of(game: Game) -> dict[str, type[Observer]]:
    """Return a game's observers by name. One of the user's hides one of ours of the same name."""
    users = {kind.name: kind for kind in game.observers if not is_own(kind)}
    return {kind.name: kind for kind in game.observers} | users
