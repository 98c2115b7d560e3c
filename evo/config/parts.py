"""Builds the part that one section of a config describes, such as a game or an algorithm."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

from evo.algorithms.base import Algorithm
from evo.config.function import is_for_function
from evo.config.names import look_up_part
from evo.config.operators import with_operators
from evo.config.tree import Tree
from evo.nets.base import Net
from evo.nets.conformance import check_net_declarations
from evo.plugins.allowed import AllowedCode, importing_settings
from evo.plugins.named import FROM, NAMING_KEYS, WRAP_MODULE
from games.core.contract import Agent, Game, Observer
from games.core.declarations import check_declarations
from games.core.errors import InputError
from games.core.registry import games_for
from games.core.settings import Configurable

Part = TypeVar("Part", bound=Configurable)

_BASES: dict[str, type] = {
    "game": Game,
    "observer": Observer,
    "agent": Agent,
    "net": Net,
    "algo": Algorithm,
}


def kind_of(key: str, tree: Tree, known: Mapping[str, type[Part]], code: AllowedCode) -> type[Part]:
    """Return the class that a section names, or else the first known."""
    section = tree.get(key) or {}
    if FROM not in section:
        return look_up_part(key, section.get("name", next(iter(known), None)), known)
    kind = code.find(key, section)
    _require_usable(kind, key, f"{key}={section[FROM]}")
    return kind


def choose(
    key: str, tree: Tree, known: Mapping[str, type[Part]], code: AllowedCode
) -> tuple[type[Part], dict[str, Any]]:
    """Return the class that a section names, as `kind_of` does, and its checked settings."""
    section = tree.get(key) or {}
    kind: Any = kind_of(key, tree, known, code)
    given = {name: value for name, value in section.items() if name not in NAMING_KEYS}
    if key == "algo":
        given = with_operators(kind, given)
    settings = kind.check(given, f"{key}.")
    for name, value in importing_settings(kind, settings).items():
        code.require_typed(f"{key}.{name}", value)
    return kind, settings


def build(
    key: str, tree: Tree, known: Mapping[str, type[Part]], code: AllowedCode, **context: Any
) -> Part:
    """Build the part that a section describes. `context` has its arguments that are no settings."""
    kind, settings = choose(key, tree, known, code)
    part = kind(**context, **settings)
    if isinstance(part, Game | Observer | Agent):
        check_declarations(part)
    elif isinstance(part, Net) and FROM in tree.get(key, {}):
        check_net_declarations(part)
    return part


def build_game(tree: Tree, code: AllowedCode) -> Game:
    """Build the game that the section `game` describes."""
    name = (tree.get("game") or {}).get("name")
    if is_for_function(tree):
        raise InputError("A function is no game, and only evo.run takes one.")
    return build("game", tree, games_for(name), code)


def code_words(tree: Tree, code: AllowedCode) -> list[str]:
    """Return what a command must be given to open a file with these sections."""
    sections = {key: tree[key] for key in _BASES if key in tree}
    classes = [f"{key}={section[FROM]}" for key, section in sections.items() if FROM in section]
    imports = [f"{key}={value}" for key, value in sorted(code.typed)]
    return classes + imports


def _require_usable(kind: Any, key: str, words: str) -> None:
    base = _BASES[key]
    if not issubclass(kind, base):
        problem = (
            f"{words} is not a subclass of {base.__module__.partition('.')[0]}.{base.__name__}."
        )
        if key == "game" and hasattr(kind, "np_random"):
            problem += (
                " Register a Gymnasium environment in its file, and use game=gym game.id=MODULE:ID."
            )
        if key == "net" and hasattr(kind, "state_dict"):
            problem += f" {WRAP_MODULE}"
        raise InputError(problem)
    try:
        inspect.signature(kind).bind(**{field.name: None for field in dataclasses.fields(kind)})
    except TypeError:
        raise InputError(
            f"{words} has an __init__ of its own. Declare settings as annotated "
            "attributes, and set up the rest in __post_init__, after super().__post_init__()."
        ) from None
