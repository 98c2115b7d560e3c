"""Turns words into opponents: `heuristic`, `heuristic@3` or a genome's path."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

from evo.config.opponents import SELF
from evo.config.players import build_player, require_same_genome
from evo.config.tree import as_path
from evo.plugins.allowed import AllowedCode
from evo.policies.base import Opponent, Player
from evo.store.migrate import EXACT
from evo.store.policy import Policy, load_policy
from games.core.contract import Game
from games.core.errors import InputError, suggest
from games.core.registry import agents_of
from games.jit.hashing import digest

_WITH_DEPTH = re.compile(rf"(.+)@(\d+)({EXACT})?", re.DOTALL)
_DEPTH = re.compile(r"\bdepth=\w+|,trained_depth=\d+")  # In an opponent's identity.
_STAGES = ("training", "validation")
_MEETINGS = {
    "training": ", which training has met",
    "validation": ", which validation has met, but not training",
    "self-play": ", which comes from the same self-play",
    "another depth": ", which training or validation has met at another depth",
    "never": ", which neither training nor validation has met",
    "unknown": ", which may have been met before this genome's run",
    "untrained": "",
}


def contender(text: str, game: Game, code: AllowedCode) -> Policy:
    """Return the hand-made agent or the saved genome that words name, as a player of `game`."""
    found = None if as_path(text).exists() else _WITH_DEPTH.fullmatch(text)
    name, settings = (found[1], {"depth": found[2]}) if found else (text, {})
    rules = {"game": code.describe(game)}
    agents = agents_of(game)
    if name.lower() in agents:
        player = build_player(rules | {"agent": {"name": name.lower(), **settings}}, code)
        return Policy(player, player.untrained_genome())
    if name.lower() == SELF:
        raise InputError(f"{text} names nobody here. To meet a genome itself, give its path.")
    if not as_path(name).exists():
        raise InputError(
            f"{name} is no file, no run and no agent of game={game.name}. "
            f"A path counts from the current folder. {suggest(name, agents)}"
        )
    saved = load_policy(name, code)
    if saved.player.game.name != game.name:
        raise InputError(f"{name} plays {saved.player.game.name}, and not {game.name}.")
    sections = saved.player.sections()
    if found and found[3] and "trained_depth" in sections["agent"]:
        settings["trained_depth"] = settings["depth"]
    player = build_player(sections | rules | {"agent": sections["agent"] | settings}, code)
    require_same_genome(saved.player, player, name)
    return dataclasses.replace(saved, player=player)


def opponent_of(text: str, policy: Policy) -> Opponent:
    """Return a contender as an opponent. Its identity is what plays, whatever that is called."""
    player = policy.player
    settings = ",".join(f"{key}={value}" for key, value in player.agent_settings.items())
    agent = player.sections()["agent"]
    if agent.get("trained_depth") not in (None, agent.get("depth")):
        settings += f",trained_depth={agent['trained_depth']}"
    identity = f"{policy.fingerprint} {settings}" if policy.genome.any() else settings
    return Opponent(text, identity, player, policy.genome)


def facing(
    player: Player, texts: Sequence[str], met: Mapping[str, Any], code: AllowedCode, key: str
) -> Player:
    """Return a player against the opponents that a key names. `met` is as in `meetings`."""
    opponents = []
    for text in texts:
        try:
            policy = contender(text, player.game, code)
        except InputError as error:
            error.args = (f"{key}: {error}",)
            raise
        opponent = opponent_of(text, policy)
        where = _where_met(opponent.identity, policy, met)
        opponents.append(opponent._replace(met=where, history=_MEETINGS[where]))
    return dataclasses.replace(player, opponents=tuple(opponents))


def meetings(
    training: Player, validating: Player, has_past: bool, hall: str | None
) -> dict[str, Any]:
    """Return what a genome's file says of whom its run has met.

    Args:
        training: The player with the opponents of training.
        validating: Likewise for validation.
        has_past: Whether the run has started from a genome, with `init`.
        hall: In self-play, a mark that all genomes of this run have, and no others.
    """
    return {
        "training": [opponent.identity for opponent in training.opponents],
        "validation": [opponent.identity for opponent in validating.opponents],
        "has_past": has_past,
        "hall": hall,
    }


def saved_genomes_among(player: Player) -> str | None:
    """Return a hash of a player's opponents if any is a saved genome, whose file may change."""
    if not any(one.player.needs_training for one in player.opponents):
        return None
    return digest(" ".join(one.identity for one in player.opponents))


def against(policy: Policy, texts: Sequence[str], code: AllowedCode) -> Policy:
    """Return a policy against some opponents, or without any against those of its run's test.

    One that has opponents already, or plays a game for one, is returned as it is.
    """
    player = policy.player
    if not player.game.is_for_two:
        if texts:
            raise InputError(f"game={player.game.name} has one player, and so no opponent.")
        return policy
    if player.opponents and not texts:
        return policy
    if SELF in texts:
        raise InputError("opponent=self is for training. To meet a genome itself, give its path.")
    met = policy.notes.get("met", {"is_untrained": not policy.genome.any()})
    names = texts or policy.notes.get("test", {}).get("opponents") or ["random"]
    try:
        return dataclasses.replace(policy, player=facing(player, names, met, code, "opponent"))
    except InputError as error:
        if not texts:
            error.add_note("The run was tested against that. Name it anew with opponent=.")
        raise


def _where_met(identity: str, opponent: Policy, met: Mapping[str, Any]) -> str:
    if met.get("is_untrained"):
        return "untrained"
    for stage in _STAGES:
        if identity in met.get(stage, ()):
            return stage
    if met.get("hall") and opponent.notes.get("met", {}).get("hall") == met["hall"]:
        return "self-play"
    known = [_DEPTH.sub("", one) for stage in _STAGES for one in met.get(stage, ())]
    if _DEPTH.sub("", identity) in known:
        return "another depth"
    return "unknown" if met.get("has_past", True) else "never"
