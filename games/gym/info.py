"""Entries of an environment's `info` as stats: the last value of each, and its sum."""

from collections.abc import Sequence
from typing import Any

from games.core.errors import InputError, suggest
from games.gym.checks import finite_number


def stats_of(entries: Sequence[str], taken: Sequence[str]) -> tuple[str, ...]:
    """Return the names of the stats that some entries give, or refuse those that cannot be."""
    names = tuple(name for entry in entries for name in (entry, f"{entry}_sum"))
    for place, name in enumerate(names):
        if not name.isidentifier():
            raise InputError(f"game.info: {name!r} cannot name a stat. Use letters, digits and _.")
        if name in (*taken, *names[:place], "seed", "fitness"):
            raise InputError(f"game.info: the name {name} is taken by another stat.")
    return names


class InfoTotals:
    """What one episode's infos have held so far. That from `reset` is part of no sum."""

    def __init__(self, entries: Sequence[str], first: Any) -> None:
        self._sums = dict.fromkeys(entries, 0.0)
        self._latest_info = first or {}
        self._labels = {name: f"info[{name!r}]" for name in entries}
        self._last = {
            name: finite_number(self._latest_info[name], label)
            for name, label in self._labels.items()
            if name in self._latest_info
        }

    def add(self, info: Any) -> None:
        """Take in the info of a step. An entry need not be in every one."""
        self._latest_info = info = info or {}
        for name, label in self._labels.items():
            if name in info:
                value = self._last[name] = finite_number(info[name], label)
                self._sums[name] += value

    def require_all(self) -> None:
        """Raise InputError if an episode has ended without some entry."""
        for name in self._sums:
            if name not in self._last:
                known = [str(key) for key in self._latest_info]
                advice = suggest(name, known) if known else "Its last info was empty."
                raise InputError(f"game.info: no info of this episode had {name}. {advice}")

    def values(self) -> list[float]:
        """Return the stats, in the order of `stats_of`."""
        return [
            one for name, total in self._sums.items() for one in (self._last.get(name, 0), total)
        ]
