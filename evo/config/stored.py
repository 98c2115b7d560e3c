"""Keeps a stored run or genome on the episodes and the scores that it was made with."""

from collections.abc import Iterable
from typing import Any

from evo.config.tree import Tree, with_newer_settings
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import FROM, HASH

_KEPT = ("seed_bits", "cooperative")
"""Settings of a game whose default differs from what release 0.1 did."""


def as_stored(saved: Tree, code: AllowedCode) -> Tree:
    """Return saved sections with the settings that they lack, as those were in effect."""
    game = saved["game"]
    return with_newer_settings(saved, code.base_name("game", game) if FROM in game else None)


def kept_settings(wanted: Tree, stored: Iterable[Tree], code: AllowedCode) -> dict[str, Any]:
    """Return the keys that a repeated command needs, to go on with stored runs of its game."""
    game = wanted["game"]
    others = game.keys() - {*_KEPT, FROM, HASH}
    for tree in stored:
        old = as_stored(tree, code)["game"]
        if all(old.get(key) == game[key] for key in others):
            return {
                f"game.{key}": old[key] for key in _KEPT if key in old and old[key] != game.get(key)
            }
    return {}
