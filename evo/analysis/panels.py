"""Splits groups by the values of swept keys: `panels=`, `x=` and `y=`."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from evo.analysis.groups import Group, Reference, Results, as_typed, follows, sort_key
from evo.config.tree import SECTIONS
from games.core.errors import InputError, find_name, shortened, suggest


class Line(NamedTuple):
    """The groups, or the references, that differ only in the keys which a figure lays out."""

    keys: dict[str, Any]
    """The settings that tell it from the other lines."""
    label: str
    rows: list[Any]


class Panel(NamedTuple):
    """The groups that have one value of the key."""

    title: str
    groups: dict[int, Group]
    """Each by the place of its line in `lines_of`, which decides its colour."""
    references: dict[int, Reference]
    """Those that have this value or none, each likewise by the place of its line."""


def find_key(results: Results, option: str, word: str, instead: str = "") -> str:
    """Return the key that `option=word` means. Raise InputError unless the results differ in it."""
    keys = list(dict.fromkeys(key for row in results.rows for key in row.keys))
    keys = [key for key in keys if len({repr(row.keys.get(key)) for row in results.rows}) > 1]
    if key := find_name(word.strip().removesuffix(".name"), keys):
        return key
    advice = suggest(word, keys) if keys else "These runs differ at most in their seed."
    raise InputError(
        f"{option}={shortened(word)} is no key in which the groups differ. {advice}{instead}"
    )


def own_value(row: Group | Reference, key: str) -> list[Any]:
    """Return a list with a row's value of a key, or an empty one if it has no such setting."""
    known = row.settings | row.keys if isinstance(row, Group) else row.keys
    return [known[name] for name in (key, f"{key}.name") if name in known][:1]


def word_for(row: Group | Reference, key: str) -> str:
    """Return a row's `key=value`, or the name that the user has given to that."""
    found = own_value(row, key)
    return row.words.get(key, f"{key}={as_typed(found[0])}") if found else f"no {key}"


def lines_of(rows: Sequence[Group | Reference], *laid_out: str) -> list[Line]:
    """Return the legend's lines. A setting that was swept in step with a key makes no line."""
    every = [row.keys for row in rows]
    in_step = {
        key
        for keys in every
        for key in keys
        if key not in SECTIONS and any(follows(key, leader, every) for leader in laid_out)
    }
    lines: dict[str, Line] = {}
    for row in rows:
        others = {key: one for key, one in row.shown.items() if key not in (*laid_out, *in_step)}
        label = ", ".join(filter(None, (word_for(row, key) for key in others)))
        if isinstance(row, Reference):
            label = label + " (cheats)" * row.cheats if row.has_keys_for_label else row.label
            if not any(key in row.keys for key in laid_out):
                label = row.label
        identity = repr((others, isinstance(row, Reference) and label))
        lines.setdefault(identity, Line(others, label, [])).rows.append(row)
    return sorted(lines.values(), key=lambda line: [sort_key(one) for one in line.keys.values()])


def places_of(lines: Sequence[Line]) -> dict[int, int]:
    """Return the place of each row's line, by the row's `id`."""
    return {id(row): place for place, line in enumerate(lines) for row in line.rows}


def panels_of(results: Results, key: str) -> list[Panel]:
    """Return a panel for each value of the key, in their order."""
    places = places_of(lines_of(results.groups, key))
    places |= places_of(lines_of(results.references, key))
    return [
        Panel(
            title,
            {places[id(row)]: row for row in part.groups},
            {places[id(row)]: row for row in part.references},
        )
        for title, part in split_by(results, key).items()
    ]


def split_by(results: Results, key: str) -> dict[str, Results]:
    """Return the results that have each value of a key, by a title, in the order of the values.

    A reference that has no value belongs with all of them.
    """
    placed: list[Group | Reference] = [
        *results.groups,
        *(one for one in results.references if key in one.keys),
    ]
    placed.sort(key=lambda row: sort_key(own_value(row, key)))
    titles = {repr(own_value(row, key)): word_for(row, key) for row in placed}
    return {
        title: dataclasses.replace(
            results,
            groups=[one for one in results.groups if repr(own_value(one, key)) == value],
            references=[
                one for one in results.references if repr(own_value(one, key)) in (value, "[]")
            ],
        )
        for value, title in titles.items()
    }
