"""Splits groups by the value of one key: `panels=`."""

from typing import NamedTuple

from evo.analysis.groups import Group, Results, as_typed, sort_key
from games.core.errors import InputError, find_name, shortened, suggest


class Panel(NamedTuple):
    """The groups that have one value of the key."""

    title: str
    groups: dict[int, Group]
    """Each by the place of its line in `lines_of`, which decides its colour."""


def find_panel_key(results: Results, word: str) -> str:
    """Return the key that a user means. Raise InputError unless the groups differ in it."""
    keys = list(dict.fromkeys(key for group in results.groups for key in group.keys))
    key = find_name(word.strip().removesuffix(".name"), keys)
    if key is None:
        advice = suggest(word, keys) if keys else "These runs differ at most in their seed."
        raise InputError(f"panels={shortened(word)} is no key in which the groups differ. {advice}")
    return key


def lines_of(results: Results, key: str) -> list[Group]:
    """Return the legend's groups: those that differ only in `key` are one."""
    lines: dict[str, Group] = {}
    for group in results.groups:
        others = {name: value for name, value in group.keys.items() if name != key}
        parts = [group.words.get(name, f"{name}={as_typed(one)}") for name, one in others.items()]
        label = ", ".join(filter(None, parts)) or "all panels"
        line = lines.setdefault(repr(others), Group(others, label, [], is_renamed=True))
        line.runs.extend(group.runs)
    return list(lines.values())


def panels_of(results: Results, key: str) -> list[Panel]:
    """Return a panel for each value of the key, in their order."""
    lines = lines_of(results, key)
    panels: dict[str, Panel] = {}
    for group in sorted(results.groups, key=lambda group: sort_key(group.keys.get(key))):
        plain = f"{key}={as_typed(group.keys[key])}" if key in group.keys else f"no {key}"
        panel = panels.setdefault(plain, Panel(group.words.get(key, plain), {}))
        place = next(place for place, line in enumerate(lines) if group.runs[0] in line.runs)
        panel.groups[place] = group
    return list(panels.values())
