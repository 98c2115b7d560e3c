"""The keys that say whom a genome plays against, in a game of two players."""

import os
from typing import Any, NamedTuple

from evo.config.criteria import listed
from evo.config.tree import Tree
from games.core.contract import Game
from games.core.errors import InputError
from games.core.settings import Configurable, UnknownSettingError, setting

SELF = "self"
MOST_OPPONENTS = 64


class HallSettings(Configurable):
    """The section `hall`."""

    size: int = setting(low=2, high=10_000)
    share: float = setting(low=0, high=1)


class Lineup(NamedTuple):
    """The words that name the opponents of each split. In a game for one, there are none."""

    train: tuple[str, ...] = ()
    val: tuple[str, ...] = ()
    test: tuple[str, ...] = ()

    @property
    def has_hall(self) -> bool:
        """Whether the run keeps past champions."""
        return SELF in self.train + self.val

    def by_key(self) -> dict[str, tuple[str, ...]]:
        """Return the names by the key that gives them."""
        return {"opponent": self.train, "val.opponent": self.val, "test.opponent": self.test}


def read_lineup(tree: Tree, game: Game) -> Lineup:
    """Read the three keys, and fill in those that are null."""
    given = (tree["opponent"], tree["val"].get("opponent"), tree["test"].get("opponent"))
    lineup = Lineup(*map(names_in, given))
    if not game.is_for_two:
        if keys := [key for key, names in lineup.by_key().items() if names]:
            raise UnknownSettingError(f"game={game.name} has one player, and no {keys[0]}.", keys)
        return lineup
    if SELF in lineup.test:
        raise InputError("test.opponent=self would measure nothing. Name an agent or a genome.")
    train = lineup.train or (SELF,)
    val = lineup.val or train
    return Lineup(train, val, lineup.test or fixed(val) or ("random",))


def names_in(value: Any) -> tuple[str, ...]:
    """Return the names in the value of one of these keys."""
    items = listed(value)
    if len(items) > MOST_OPPONENTS:
        raise InputError(f"There may be {MOST_OPPONENTS} opponents, and {len(items):,} are given.")
    names = []
    for item in items:
        if not isinstance(item, str | int | os.PathLike) or not str(item).strip():
            raise InputError("An opponent is a name or a path. Save a genome, and give its path.")
        name = os.fspath(item) if isinstance(item, os.PathLike) else str(item).strip()
        names.append(SELF if name.lower() == SELF else name)
    return tuple(names)


def require_both_sides(key: str, episodes: int, opponents: int = 1) -> None:
    """Refuse a number of episodes that would favour one side, or leave out an opponent."""
    if episodes % 2:
        raise InputError(f"{key}={episodes} must be even, so that both sides are played.")
    if 0 < episodes < 2 * opponents:
        raise InputError(
            f"{key}={episodes} is too few to meet {opponents} opponents with both sides. "
            f"Give at least {2 * opponents}."
        )


def fixed(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the opponents that stay the same during a run."""
    return tuple(name for name in names if name != SELF)
