"""Gives groups the names that a paper needs: `labels=`."""

import dataclasses
from collections.abc import Sequence
from typing import Any, TypeVar

from evo.analysis.comparison import names_of
from evo.analysis.groups import Group, Reference, Results, as_typed, spelled
from evo.analysis.panels import Line, lines_of, places_of
from games.core.errors import InputError, shortened
from games.core.settings import split_commas

Named = TypeVar("Named", Group, Reference)


def relabelled(results: Results, text: str, *laid_out: str | None) -> Results:
    """Return results under other names.

    Args:
        results: The groups and references.
        text: A list of `OLD:NEW`, where OLD is a label, a value or a `key=value`. Or a list of new
            names alone, in the order of the legend.
        *laid_out: The keys that have panels or an axis. Their values are not in the legend.

    Raises:
        InputError: If the names do not fit, or two rows would have the same one.
    """
    typed = [" ".join(item.split()) for item in split_commas(_without_brackets(text))]
    items = [_unquoted(item) for item in typed]
    rows = results.rows
    known = {name for row in rows for name in names_of(row)}
    pairs = [_pair(item, known) for item in items]
    if all(pairs):
        names = dict(pair for pair in pairs if pair)
        renamed = dataclasses.replace(
            results,
            groups=[_renamed(group, names) for group in results.groups],
            references=[_renamed(reference, names) for reference in results.references],
        )
    elif any(pairs):
        raise _misfit(f"{shortened(items[pairs.index(None)])} renames nothing", rows)
    elif stray := [item for item in typed if ":" in item and item == _unquoted(item)]:
        raise _misfit(f"{shortened(stray[0])} renames nothing, or needs quotes", rows)
    else:
        renamed = _in_order(results, items, [key for key in laid_out if key])
    labels = [row.label for row in renamed.groups] + [row.label for row in renamed.references]
    if not all(labels) or len(set(labels)) < len(labels):
        raise InputError(f"labels={shortened(text)} must give each group a name of its own.")
    return renamed


def _without_brackets(text: str) -> str:
    text = text.strip()
    return text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text


def _unquoted(text: str) -> str:
    text = " ".join(text.split())
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _pair(item: str, known: set[str]) -> tuple[str, str] | None:
    """Return an item as its old and its new name. An old one may hold a colon itself."""
    for place in reversed(range(len(item))):
        if item[place] in ":=" and _unquoted(item[:place]) in known:
            return _unquoted(item[:place]), _unquoted(item[place + 1 :])
    return None


def _renamed(row: Named, names: dict[str, str]) -> Named:
    words = {}
    for key, value in row.keys.items():
        for old in (as_typed(value), f"{key}={as_typed(value)}"):
            if old in names:
                words[key] = names[old]
    for whole in (row.label, spelled(row.keys)):
        if whole in names:
            return _with_words(row, words, names[whole])
    return _with_words(row, words) if words else row


def _with_words(row: Named, words: dict[str, str], label: str | None = None) -> Named:
    parts = [words.get(key, f"{key}={as_typed(value)}") for key, value in row.shown.items()]
    label = ", ".join(filter(None, parts)) if label is None else label
    changes: dict[str, Any] = {"is_renamed": True} if isinstance(row, Group) else {}
    return dataclasses.replace(row, label=label, words=words, **changes)


def _in_order(results: Results, names: list[str], laid_out: list[str]) -> Results:
    legend: list[Sequence[Group | Reference | Line]] = [
        lines_of(rows, *laid_out) if laid_out else rows
        for rows in (results.groups, results.references)
    ]
    count = len(legend[0])
    if len(names) not in (count, count + len(legend[1])):
        raise _misfit(f"it has {len(names)} names", [*legend[0], *legend[1]])
    groups = _named_in_order(results.groups, names[:count], laid_out)
    references = _named_in_order(results.references, names[count:], laid_out)
    return dataclasses.replace(results, groups=groups, references=references)


def _named_in_order(rows: list[Named], names: list[str], laid_out: list[str]) -> list[Named]:
    if not names:
        return rows
    if not laid_out:
        return [_with_words(row, {}, name) for row, name in zip(rows, names, strict=True)]
    lines = lines_of(rows, *laid_out)
    places = places_of(lines)
    named = []
    for row in rows:
        place = places[id(row)]
        others = list(lines[place].keys)
        words = dict.fromkeys(others, "") | dict.fromkeys(others[:1], names[place])
        named.append(_with_words(row, words))
    return named


def _misfit(problem: str, rows: Sequence[Group | Reference | Line]) -> InputError:
    return InputError(
        f"labels does not fit: {problem}. Give [OLD:NEW,…], or a new name for each of these, in "
        f"this order: {'; '.join(row.label for row in rows)}."
    )
