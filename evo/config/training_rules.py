"""Game settings for training alone, each with one value or several: the section `train.game`."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from evo.config.players import with_rules
from evo.config.tree import Tree, merge
from evo.plugins.saved import as_saved
from evo.policies.base import Player
from games.core.contract import Game
from games.core.errors import InputError
from games.core.free_values import Typed
from games.core.settings import items_of

PREFIX = "train.game."
MOST_VARIANTS = 64

_Place = tuple[Any, ...]
"""The name of a setting, and for one that is a dict, the keys inside it."""


@dataclasses.dataclass(frozen=True)
class TrainingRules:
    """The values of each setting. Every combination of them is a *variant* of the game."""

    values: dict[_Place, list[Any]] = dataclasses.field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.values)

    def players(self, player: Player) -> list[Player]:
        """Return a player in each variant of its game. The last setting changes fastest."""
        if not self.values:
            return [player]
        players = []
        for values in itertools.product(*self.values.values()):
            rules = _nested(dict(zip(self.values, values, strict=True)))
            players.append(variant := with_rules(player, rules, PREFIX))
            if (variant.game.stats, variant.measures) != (player.game.stats, player.measures):
                raise InputError(
                    f"{PREFIX}{', '.join(rules)} would change the game's stats, which all episodes "
                    "of a generation must share."
                )
        return players

    def to_tree(self) -> Tree:
        """Return the section as it is saved. A single value that is no list stands alone."""
        saved = {}
        for place, values in self.values.items():
            is_alone = len(values) == 1 and not _is_list(values[0])
            saved[place] = values[0] if is_alone else list(values)
        return _nested(saved)


def read_training_rules(section: Tree, player: Player) -> TrainingRules:
    """Read the section, and check every variant."""
    game = player.game
    if "name" in section:
        with_rules(player, section, PREFIX)  # It says why not.
    found = dict(_leaves(game.respelled(section, PREFIX)))
    asked = {place: _values(place, found[place], game) for place in sorted(found, key=str)}
    if (count := math.prod(map(len, asked.values()))) > MOST_VARIANTS:
        raise InputError(
            f"The lists of train.game combine to {count:,} variants of the game, and there may be "
            f"{MOST_VARIANTS}. Give fewer values."
        )
    # Each value is kept as the game has read it, so a file's name becomes its content.
    read = [one.game.settings for one in TrainingRules(asked).players(player)]
    values: dict[_Place, list[Any]] = {}
    for place, given in asked.items():
        count //= len(given)
        values[place] = [_saved_at(place, read[n * count]) for n in range(len(given))]
    return TrainingRules(values)


def _values(place: _Place, given: Any, game: Game) -> list[Any]:
    """Return the values that are given. A setting that takes a list needs a list of lists."""
    if not _is_list(given):
        return [given]
    if isinstance(given, Typed) and len(place) > 1:  # Inside a dict, text decides its own type.
        given = _at(place, game.check(merge(game.settings, _nested({place: given})), PREFIX))
    items = items_of(given)
    if not (items and all(map(_is_list, items))) and _takes_list(place, given, game):
        return [given]
    if not items:
        raise InputError(f"{PREFIX}{'.'.join(map(str, place))}=[] has no value to train on.")
    return items


def _takes_list(place: _Place, given: Any, game: Game) -> bool:
    """Return whether a setting has a list as its own value, or would read `given` as one."""
    if isinstance(_at(place, game.settings), list | tuple):
        return True
    try:
        return isinstance(game.check(game.settings | {place[0]: given})[place[0]], tuple)
    except InputError:
        return False


def _is_list(value: Any) -> bool:
    if isinstance(value, str):
        return "\n" not in value and value[:1] + value[-1:] == "[]"
    return isinstance(value, list | tuple | range) or bool(getattr(value, "ndim", 0))


def _leaves(section: Mapping[Any, Any], above: _Place = ()) -> Iterator[tuple[_Place, Any]]:
    for name, value in section.items():
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _at(place: _Place, settings: Any) -> Any:
    for name in place:
        settings = settings.get(name) if isinstance(settings, Mapping) else None
    return settings


def _saved_at(place: _Place, settings: Tree) -> Any:
    """Return a value in the form that is saved, which is another inside a dict."""
    short = place[:2]
    return _at(short, as_saved(_nested({short: _at(place, settings)})))


def _nested(values: Mapping[_Place, Any]) -> Tree:
    branches = (
        functools.reduce(lambda inner, name: {name: inner}, reversed(place), value)
        for place, value in values.items()
    )
    return functools.reduce(merge, branches, {})
