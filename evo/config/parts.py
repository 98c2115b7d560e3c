"""Builds a player from the sections of a config, and describes one as such sections."""

import dataclasses
import inspect
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from evo.algorithms.base import Algorithm
from evo.config.tree import Tree, merge
from evo.nets.layout import NETS
from evo.play.player import Player
from evo.plugins import named
from evo.plugins.files import module_hash
from evo.plugins.named import FROM, HASH
from games.contract import Agent, Game, Observer
from games.declarations import check_declarations
from games.errors import InputError, look_up, suggest
from games.registry import agents_of, all_games
from games.settings import Configurable

Part = TypeVar("Part", bound=Configurable)

NET_AGENT = "net"
PLAYER_SECTIONS = ("game", "observer", "agent", "net")
CODE_KEYS = ("game", "observer", "agent")
"""The sections of a player that may hold a user's code."""
_BASES: dict[str, type] = {"game": Game, "observer": Observer, "agent": Agent, "algo": Algorithm}
_GYM_ADVICE = " Register a Gymnasium environment in its file, and use game=gym game.id=MODULE:ID."


def choose(
    key: str, tree: Tree, known: Mapping[str, type[Part]]
) -> tuple[type[Part], dict[str, Any]]:
    """Return the class that a section names, or else the first known, and its checked settings."""
    section = tree.get(key) or {}
    if FROM in section:
        kind: Any = named.find(key, section)
        if not issubclass(kind, _BASES[key]):
            base = f"{_BASES[key].__module__.partition('.')[0]}.{_BASES[key].__name__}"
            advice = _GYM_ADVICE * (key == "game" and hasattr(kind, "np_random"))
            raise InputError(f"{key}={section[FROM]} is not a subclass of {base}.{advice}")
        if not _takes_settings(kind):
            raise InputError(
                f"{key}={section[FROM]} has an __init__ of its own. Declare settings as annotated "
                "attributes, and set up the rest in __post_init__, after super().__post_init__()."
            )
    elif key == "game" and re.search(r"-v\d+$", str(section.get("name"))):
        raise InputError(f"For a Gymnasium environment, give game=gym game.id={section['name']}.")
    else:
        kind = look_up(key, section.get("name", next(iter(known), None)), known)
    given = {name: value for name, value in section.items() if name not in ("name", FROM, HASH)}
    settings = kind.check(given, f"{key}.")
    for name, field in kind.setting_fields().items():
        is_trusted = settings[name] == field.default or ":" not in str(settings[name])
        if field.metadata.get("imports") and not is_trusted:
            named.require_typed(f"{key}.{name}", settings[name])
    return kind, settings


def _takes_settings(kind: type[Configurable]) -> bool:
    try:
        inspect.signature(kind).bind(**{field.name: None for field in dataclasses.fields(kind)})
    except TypeError:
        return False
    return True


def build(key: str, tree: Tree, known: Mapping[str, type[Part]], **context: Any) -> Part:
    """Build the part that a section describes."""
    kind, settings = choose(key, tree, known)
    part = kind(**context, **settings)
    if isinstance(part, Game | Observer | Agent):
        check_declarations(part)
    return part


def build_game(tree: Tree) -> Game:
    return build("game", tree, all_games())


def build_player(tree: Tree) -> Player:
    """Build a player from the sections game, observer, agent and net."""
    if missing := named.unnamed(tree):
        raise named.needs_code(*missing)
    game = build_game(tree)
    agent_settings = dict(tree.get("agent") or {})
    name = agent_settings.pop("name", NET_AGENT)
    if name != NET_AGENT or FROM in agent_settings:
        if name not in agents_of(game) and FROM not in agent_settings:
            labels = [NET_AGENT, *(agent.label() for agent in agents_of(game).values())]
            raise InputError(f"agent={name} is not known. {suggest(name, labels)}")
        return Player(game, agent=build("agent", tree, agents_of(game), game=game))

    if not (game.observers or tree.get("observer")):
        raise InputError(
            f"game={game.name} has no observer for a net to see it by. List one in its "
            "`observers`, or give observer=FILE.py:CLASS."
        )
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
    if rules.keys() & {"name", FROM, HASH}:
        known = suggest("", [prefix + name for name in player.game.settings])
        raise InputError(f"{prefix}name cannot change: a genome plays one game. {known}")
    if not rules:
        return player
    tree = describe_player(player)
    settings = player.game.check(merge(player.game.settings, dict(rules)), prefix)
    changed = build_player({**tree, "game": tree["game"] | settings})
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
    section = describe_kind(type(part)) | plain(part.settings)
    for name, field in part.setting_fields().items():
        module = str(section[name]).rpartition(":")[0] if "imports" in field.metadata else ""
        if module and (code := module_hash(module)):
            section.setdefault(HASH, code)
    return section


def describe_kind(kind: type[Configurable]) -> Tree:
    """Return the keys of a section that say which class it is for."""
    return named.section_of(kind) or {"name": kind.name}


def code_words(tree: Tree) -> list[str]:
    """Return what a command must be given to open a file with these sections."""
    sections = {key: tree[key] for key in _BASES if key in tree}
    words = [f"{key}={section[FROM]}" for key, section in sections.items() if FROM in section]
    return words + [
        f"{key}.{name}={value}"
        for key, section in sections.items()
        for name, value in section.items()
        if named.imports(f"{key}.{name}", value)
    ]


def describe_player(player: Player) -> Tree:
    """Return the sections that build `player`."""
    parts = {key: getattr(player, key) for key in PLAYER_SECTIONS}
    tree = {key: describe(parts[key]) for key in PLAYER_SECTIONS if parts[key] is not None}
    if player.net is not None:
        tree["agent"] = {"name": NET_AGENT, **plain(player.agent.settings if player.agent else {})}
    if player.observer and type(player.observer) in player.game.observers:
        tree["observer"] = {"name": player.observer.name, **plain(player.observer.settings)}
    return tree


def plain(settings: Mapping[str, Any]) -> Tree:
    """Return settings as YAML and JSON hold them."""
    return {key: list(item) if isinstance(item, tuple) else item for key, item in settings.items()}
