"""Episode stats by name."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from evo.policies.base import Player
from games.core.contract import Array
from games.core.errors import InputError, suggest


class UnknownStatError(InputError, KeyError, AttributeError):
    """A stat was asked for that the game does not report."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes.


class StatTable(Mapping[str, Array]):
    """Read-only arrays (genomes, episodes), as `stats["score"]` or `stats.score`."""

    def __init__(self, names: Sequence[str], measures: Array) -> None:
        """`measures` is (genomes, episodes, measures), and starts with the stats of these names."""
        self._columns = {name: measures[..., index] for index, name in enumerate(names)}
        for column in self._columns.values():
            column.flags.writeable = False

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise UnknownStatError(f"There is no stat {name}. {suggest(str(name), self._columns)}")
        return self._columns[name]

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        # Python rewrites some signs in an attribute's name, such as the micro sign.
        by_attribute = {unicodedata.normalize("NFKC", stat): stat for stat in self._columns}
        return self[by_attribute.get(name, name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def played_steps(player: Player, measures: Array) -> int:
    """Return the steps of some episodes (..., measures) that were not merely counted."""
    counted = int(measures[..., player.game.stats.index("steps")].sum())
    return counted - player.skipped_steps(measures)
