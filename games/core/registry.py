"""Finds the games: each game's folder defines `GAME`."""

import dataclasses
import functools
import importlib
import pkgutil
from pathlib import Path
from typing import Any

from games.core.contract import Agent, Game, Observer
from games.core.random_agent import RandomAgent
from games.jit.hashing import is_own


@functools.cache
def all_games() -> dict[str, type[Game]]:
    """Return the built-in games by name."""
    found = [_game_in(folder) for folder in _folders()]
    return {game.name: game for game in found}


def games_for(name: object) -> dict[str, type[Game]]:
    """Return the games to look a name up in. If a folder has that name, no other is imported."""
    folders = [folder for folder in _folders() if folder in (name, f"g{name}")]  # As in g2048.
    found = {game.name: game for game in map(_game_in, folders) if game.name == name}
    return found or all_games()


@functools.cache
def _folders() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parents[1])])
    return [module.name for module in modules if module.name not in ("core", "jit")]


def _game_in(folder: str) -> type[Game]:
    game: type[Game] = importlib.import_module(f"games.{folder}").GAME
    return game


def family_of(game: Game) -> list[Game]:
    """Return each game of a family, with this one's other settings, or else this one alone."""
    changes: list[dict[str, Any]] = [{"id": one} for one in game.family_ids]
    return [dataclasses.replace(game, **change) for change in changes] or [game]


def family_id(game: Game) -> str | None:
    """Return which of a family a game is, or None if it is in none."""
    return game.settings["id"] if game.family_ids else None


def agents_of(game: Game) -> dict[str, type[Agent]]:
    """Return the hand-made agents that can play `game`, by name."""
    return {RandomAgent.name: RandomAgent} | {agent.name: agent for agent in game.agents}


def observers_of(game: Game) -> dict[str, type[Observer]]:
    """Return a game's observers by name. One of the user's hides one of ours of the same name."""
    users = {kind.name: kind for kind in game.observers if not is_own(kind)}
    return {kind.name: kind for kind in game.observers} | users
