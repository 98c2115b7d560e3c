"""Builds a player from the sections of a config, and describes one as such sections."""

from collections.abc import Mapping
from typing import Any, TypeVar

from evo.config.tree import Tree
from evo.nets.layout import NETS
from evo.play.player import Player
from games.errors import InputError, look_up, suggest
from games.registry import agents_of, all_games
from games.settings import Configurable

Part = TypeVar("Part", bound=Configurable)

NET_AGENT = "net"
PLAYER_SECTIONS = ("game", "observer", "agent", "net")


def choose(
    key: str, tree: Tree, known: Mapping[str, type[Part]]
) -> tuple[type[Part], dict[str, Any]]:
    """Return the class that a section names, or else the first known, and its checked settings."""
    settings = dict(tree.get(key) or {})
    kind = look_up(key, settings.pop("name", next(iter(known), None)), known)
    return kind, kind.check(settings, f"{key}.")


def build(key: str, tree: Tree, known: Mapping[str, type[Part]], **context: Any) -> Part:
    """Build the part that a section describes."""
    kind, settings = choose(key, tree, known)
    return kind(**context, **settings)


def build_player(tree: Tree) -> Player:
    """Build a player from the sections game, observer, agent and net."""
    game = build("game", tree, all_games())
    agent_settings = dict(tree.get("agent") or {})
    name = agent_settings.pop("name", NET_AGENT)
    if name != NET_AGENT:
        if name not in agents_of(game):
            labels = [NET_AGENT, *(agent.label() for agent in agents_of(game).values())]
            raise InputError(f"agent={name} is not known. {suggest(name, labels)}")
        return Player(game, agent=build("agent", tree, agents_of(game), game=game))

    observer = build("observer", tree, {kind.name: kind for kind in game.observers}, game=game)
    net = build("net", tree, NETS, inputs=len(observer.features), outputs=len(observer.outputs))
    if observer.agent is None:
        for key in agent_settings:
            raise InputError(f"agent.{key} is not a setting of a net on observer={observer.name}.")
        return Player(game, observer, net)
    if net.carried:
        raise InputError(
            f"net={net.name} cannot work with observer={observer.name}, which searches."
        )
    agent = observer.agent(game=game, **observer.agent.check(agent_settings, "agent."))
    return Player(game, observer, net, agent)


def refuse_unused(given: Tree, player: Player) -> None:
    """Refuse an observer or a net that was asked for along with a hand-made agent."""
    for key in ("observer", "net"):
        if given.get(key) and player.net is None and player.agent:
            raise InputError(f"agent={player.agent.name} is hand-made and has no {key}. Drop one.")


def with_rules(player: Player, rules: Mapping[str, Any], prefix: str) -> Player:
    """Return the player under other game settings, which must leave its genome's meaning alone."""
    if "name" in rules:
        known = suggest("", [prefix + name for name in player.game.settings])
        raise InputError(f"{prefix}name cannot change: a genome plays one game. {known}")
    settings = player.game.check({**player.game.settings, **rules}, prefix)
    changed = build_player(
        {**describe_player(player), "game": {"name": player.game.name, **settings}}
    )
    require_same_genome(player, changed, f"{prefix}{', '.join(rules)}")
    return changed


def require_same_genome(saved: Player, wanted: Player, cause: str) -> None:
    """Refuse to give a genome of one player to another that would read it differently."""
    if _meaning(saved) != _meaning(wanted):
        raise InputError(
            f"{cause} does not fit: the genome is for {_meaning(saved)}, "
            f"not for {_meaning(wanted)}."
        )


def _meaning(player: Player) -> str:
    if player.net is None or player.observer is None:
        assert player.agent is not None
        return (
            f"{player.game.name} with agent={player.agent.name} and {player.agent.genome_meaning}"
        )
    net, sizes = player.net, "-".join(map(str, player.net.sizes))
    return (
        f"{player.game.name} with observer={player.observer.name} "
        f"and a {sizes} {net.activation} {net.name} net"
    )


def describe(part: Configurable) -> Tree:
    """Return the section that builds `part`."""
    return {"name": part.name, **plain(part.settings)}


def describe_player(player: Player) -> Tree:
    """Return the sections that build `player`."""
    parts = {key: getattr(player, key) for key in PLAYER_SECTIONS}
    tree = {key: describe(parts[key]) for key in PLAYER_SECTIONS if parts[key] is not None}
    if player.net is not None:
        tree["agent"] = {**tree.get("agent", {}), "name": NET_AGENT}
    return tree


def plain(settings: Mapping[str, Any]) -> Tree:
    """Return settings as YAML and JSON hold them."""
    return {key: list(item) if isinstance(item, tuple) else item for key, item in settings.items()}
