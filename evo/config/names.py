"""Looks up the name of a part. One that exists, but not here, is said to be what it is."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from evo.algorithms import ALGORITHMS
from evo.config.tree import CONF
from evo.nets import NETS
from games.core.environment_ids import game_for_id
from games.core.errors import InputError, find_name, shortened, suggest
from games.core.registry import all_games

T = TypeVar("T")


def look_up_part(key: str, name: object, fitting: Mapping[str, T]) -> T:
    """Return what `key=name` chooses among the parts that fit, in any letter case."""
    found = find_name(name if isinstance(name, str) else shortened(name), fitting)
    if found is None:
        raise refusal(key, shortened(name), fitting)
    return fitting[found]


def refusal(key: str, name: str, choices: Iterable[str]) -> InputError:
    """Return the error for a name that is not among the choices of its key."""
    asked, offer = f"{key}={name}", suggest(name, choices)
    uses = _uses_of(name)
    if key in uses:
        return InputError(f"{asked} does not fit here{uses[key]}. {offer}")
    if uses:
        other = next(iter(uses))
        return InputError(
            f"{asked} has the wrong key: there is {other}={name}{uses[other]}. {offer}"
        )
    if key == "game" and (game := game_for_id(name)):
        return InputError(f"{name} is an environment's id. Give game={game} game.id={name}.")
    if key == "game" and re.search(r"[-_]v\d+$", name):
        return InputError(
            f"{name} looks like an environment's id. Give game=gym or game=pettingzoo, with "
            f"game.id=MODULE:{name}, where MODULE registers it."
        )
    return InputError(f"{asked} is not known. {offer}")


def _uses_of(name: str) -> dict[str, str]:
    """Return the keys that take a built-in of this name, each with words on where it applies."""
    experiments = [path.stem for path in CONF.glob("experiment/*.yaml")]
    built_in: dict[str, Iterable[str]] = {
        "game": all_games(),
        "algo": ALGORITHMS,
        "net": NETS,
        "experiment": experiments,
    }
    uses = {key: "" for key, names in built_in.items() if find_name(name, names)}
    for key in ("observer", "agent"):
        owners = [
            game.name
            for game in all_games().values()
            if find_name(name, [kind.name for kind in getattr(game, f"{key}s")])
        ]
        if owners:
            uses[key] = f" (it is for game={' or '.join(owners)})"
    return uses
