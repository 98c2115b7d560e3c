"""The agents on offer: those that were named, the shipped champions, and the hand-made ones."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evo.config.parts import build_player, describe, describe_player, require_same_genome
from evo.config.tree import Tree
from evo.play.player import Player
from evo.store.policy import Policy, genomes_in, load
from evo.store.run_folder import RunFolder
from evo.viewer.lines import game_fields, shown_games
from games.contract import Game
from games.errors import InputError
from games.registry import agents_of, all_games
from games.replay import is_watchable

MAX_DEPTH = 10
_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "champions"
CHAMPIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "experiments" / "champions"


@dataclasses.dataclass(frozen=True, eq=False)
class Entry:
    """One choice in the page's list of agents."""

    label: str
    group: str
    policy: Policy
    run: Path | None = None

    @property
    def depths(self) -> list[str]:
        """The search depths to choose from, if it has any."""
        agent, depths = self.policy.player.agent, []
        for depth in ["auto", *map(str, range(1, MAX_DEPTH + 1))] if agent else []:
            with contextlib.suppress(InputError):
                assert agent is not None
                agent.check({"depth": depth})
                depths.append(depth)
        return depths

    def to_json(self) -> Tree:
        player, game = self.policy.player, self.policy.player.game
        depth = str(player.agent.settings.get("depth")) if player.agent else None
        return {
            **{"label": self.label, "group": self.group, "game": game.name},
            "fields": game_fields(game) if self.group != "Hand-made" else None,
            "depths": self.depths,
            "depth": depth if depth in self.depths else next(reversed(self.depths), None),
            "hasNet": hasattr(player.observer, "observe"),
            "isRun": self.run is not None,
        }

    def playing(self, game: Game, depth: str | None, generation: int | None) -> Policy:
        """Return the agent for a game's settings, as it was when `generation` set a new best."""
        policy, tree = self.policy, describe_player(self.policy.player)
        if game.name != policy.player.game.name:
            raise InputError(f"{self.label} does not play {game.name}.")
        if generation is not None:
            champions = RunFolder(self.run).champions() if self.run else {}
            if generation not in champions:
                raise InputError(f"{self.label} has no champion from generation {generation}.")
            policy = load(champions[generation])
        if depth is not None:
            if depth not in self.depths:
                known = ", ".join(self.depths) or "none"
                raise InputError(
                    f"The depth {depth} is past the viewer's limit. It takes: {known}."
                )
            tree["agent"] = {**tree["agent"], "depth": depth}
        player = build_player({**tree, "game": describe(game)})
        require_same_genome(policy.player, player, f"{self.label}, in this game,")
        return dataclasses.replace(policy, player=player)


def given_entries(paths: Sequence[Path]) -> list[Entry]:
    """Return an entry for each genome file, run, and run in a sweep."""
    found = [genome for path in paths for genome in genomes_in(path)]
    entries = [
        Entry(path.resolve().name, "Yours", load(path), path if path.is_dir() else None)
        for path in found
    ]
    for entry in entries:
        require_watchable(entry.policy.player.game)
    return entries


def require_watchable(game: Game) -> None:
    if not is_watchable(game):
        remedy = "Export a GIF instead." if game.draw else "It has no drawing."
        raise InputError(
            f"The viewer shows games with a drawing and up to 4 moves, and not game={game.name}. "
            + remedy
        )


def built_in_entries(*others: Game) -> list[Entry]:
    """Return the champions, and the hand-made agents of our games and of the `others`."""
    ours = [kind for kind in all_games().values() if kind in shown_games().values()]
    champions = [Entry(p.stem, "Champions", load(p)) for p in sorted(CHAMPIONS.glob("*.npz"))]
    entries = [entry for entry in champions if type(entry.policy.player.game) in ours]
    for game in ({type(game): game for game in others} | {kind: kind() for kind in ours}).values():
        entries += [
            hand_made(Player(game, agent=agent(game=game)), "Hand-made")
            for agent in agents_of(game).values()
            if not agent.learns_map  # It is among the champions, with its map.
        ]
    return entries


def hand_made(player: Player, group: str) -> Entry:
    assert player.agent is not None
    return Entry(player.agent.label(), group, Policy(player, np.zeros(player.genes, np.float32)))


def game_to_json(game: Game) -> dict[str, Any]:
    """Return what the page must know of a game and its settings."""
    numbers = {
        name: {"value": getattr(game, name), **field.metadata}
        for name, field in game.setting_fields().items()
        if isinstance(getattr(game, name), int | float)
    }
    return {
        **{"name": game.name, "title": game.title or game.name, "fields": game_fields(game)},
        **{"actions": game.actions, "pace": game.moves_per_second, "realTime": game.real_time},
        **{"app": game.link_app and game.link_app._asdict(), "hasCoach": game.coach is not None},
        "settings": numbers,
    }
