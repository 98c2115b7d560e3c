"""Gives groups the names that a paper needs: `labels=`."""

import dataclasses
from typing import Any, TypeVar

from evo.analysis.comparison import names_of
from evo.analysis.groups import Group, Reference, Results, as_typed
from evo.analysis.panels import lines_of
from games.core.errors import InputError, shortened
from games.core.settings import split_commas

Named = TypeVar("Named", Group, Reference)


def relabelled(results: Results, text: str, panel_key: str | None = None) -> Results:
    """Return results under other names.

    Args:
        results: The groups and references.
        text: A list of `OLD:NEW`, where OLD is a label, a value or a `key=value`. Or a list of new
            names alone, in the order of the legend.
        panel_key: The key that has panels. Its values are then not in the legend.

    Raises:
        InputError: If the names do not fit, or two rows would have the same one.
    """
    typed = [" ".join(item.split()) for item in split_commas(_without_brackets(text))]
    items = [_unquoted(item) for item in typed]
    rows: list[Group | Reference] = [*results.groups, *results.references]
    known = {name for row in rows for name in names_of(row)}
    pairs = [_pair(item, known) for item in items]
    if all(pairs):
        names = dict(pair for pair in pairs if pair)
        renamed = Results(
            [_renamed(group, names) for group in results.groups],
            [_renamed(reference, names) for reference in results.references],
        )
    elif any(pairs):
        raise _misfit(f"{shortened(items[pairs.index(None)])} renames nothing", rows)
    elif stray := [item for item in typed if ":" in item and item == _unquoted(item)]:
        raise _misfit(f"{shortened(stray[0])} renames nothing, or needs quotes", rows)
    else:
        renamed = _in_order(results, items, panel_key)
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
    if row.label in names:
        return _with_words(row, words, names[row.label])
    return _with_words(row, words) if words else row


def _with_words(row: Named, words: dict[str, str], label: str | None = None) -> Named:
    parts = [words.get(key, f"{key}={as_typed(value)}") for key, value in row.keys.items()]
    label = ", ".join(filter(None, parts)) if label is None else label
    changes: dict[str, Any] = {"words": words, "is_renamed": True} if isinstance(row, Group) else {}
    return dataclasses.replace(row, label=label, **changes)


def _in_order(results: Results, names: list[str], panel_key: str | None) -> Results:
    lines = lines_of(results, panel_key) if panel_key else results.groups
    if len(names) not in (len(lines), len(lines) + len(results.references)):
        raise _misfit(f"it has {len(names)} names", [*lines, *results.references])
    if panel_key:
        groups = []
        for group in results.groups:
            place = next(n for n, line in enumerate(lines) if group.runs[0] in line.runs)
            others = [key for key in group.keys if key != panel_key]
            words = dict.fromkeys(others, "") | dict.fromkeys(others[:1], names[place])
            groups.append(_with_words(group, words))
    else:
        groups = [_with_words(one, {}, name) for one, name in zip(lines, names, strict=False)]
    named = zip(results.references, names[len(lines) :], strict=False)
    references = [_with_words(reference, {}, name) for reference, name in named]
    return Results(groups, references or results.references)


def _misfit(problem: str, rows: list[Group | Reference]) -> InputError:
    return InputError(
        f"labels does not fit: {problem}. Give [OLD:NEW,…], or a new name for each of these, in "
        f"this order: {'; '.join(row.label for row in rows)}."
    )
