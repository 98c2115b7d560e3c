"""How a figure tells its groups apart: line styles, short names, the legend and its caveat."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from evo.analysis.comparison import differing_rules, rule_set_by
from evo.analysis.groups import Results, as_typed
from evo.analysis.intervals import counted
from evo.analysis.panels import lines_of
from evo.analysis.style import COLOURS, INK, literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "osD^vP*X<>"
_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (3, 3), (8, 1.5))
_LONGEST_TICK = 26
_GREY = "#666666"

# Text is laid out by counting characters, as its true size is known only when it is drawn.
_WARNING_CHARACTERS_PER_INCH = 15
_LABEL_CHARACTERS_PER_INCH = 11
_ROW_CHARACTERS_PER_INCH = 13
_HANDLE_CHARACTERS = 8  # The room for an entry's sample of its line, and the gap after it.
_ROW_INCHES = 0.22
_LINE_INCHES = 0.15


class Entry(NamedTuple):
    """A label of the legend, with the Matplotlib keywords of its line."""

    label: str
    style: dict[str, Any]


def group_style(index: int) -> dict[str, Any]:
    """Return the Matplotlib keywords for a group's line.

    Colour and marker differ together, so that a figure also works in grey.
    """
    colour = COLOURS[index % len(COLOURS)]
    marker = _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.5}


def reference_style(index: int) -> dict[str, Any]:
    """Return the Matplotlib keywords for a reference's line: grey, with its own dashes."""
    return {"color": _GREY, "dashes": _DASHES[index % len(_DASHES)], "linewidth": 1.2}


def short_names(results: Results) -> list[str]:
    """Return a short name for each group and reference. A long one gets a number instead."""
    names = []
    for group in results.groups:
        words = [group.words.get(key, as_typed(value)) for key, value in group.shown.items()]
        has_own_name = group.is_renamed and not group.words
        names.append(group.label if has_own_name or not words else ", ".join(filter(None, words)))
    for reference in results.references:
        names.append(reference.label.removeprefix("agent="))
    return [
        name if len(name) <= _LONGEST_TICK else f"#{number}" for number, name in enumerate(names, 1)
    ]


def add_legend(
    figure: "Figure",
    results: Results,
    with_references: bool,
    font_scale: float = 1,
    laid_out: Sequence[str] = (),
    entries: list[Entry] | None = None,
    caption: str = "",
) -> None:
    """Put any warnings above the figure, and a legend below it. The figure grows to fit that.

    `laid_out` are the keys that have panels or an axis. `entries` replace one for each group.
    A `caption` goes with the warnings.
    """
    from matplotlib.lines import Line2D

    width, height = figure.get_size_inches()
    room = width / font_scale  # The width that would hold as much text at its usual size.
    warnings = [
        _split_warning(results),
        caption,
        _rules_warning(results, laid_out),
        *results.caveats,
    ]
    warnings = list(filter(None, warnings))
    if warnings:
        line_length = int(room * _WARNING_CHARACTERS_PER_INCH)
        text = "\n".join(textwrap.fill(warning, line_length) for warning in warnings)
        figure.suptitle(literal(text), fontsize=9 * font_scale, style="italic")
        height += _LINE_INCHES * font_scale * text.count("\n")
        figure.set_size_inches(width, height)

    if entries is None:
        entries = _entries(results, with_references)
    if not entries:
        return
    label_length = int(room * _LABEL_CHARACTERS_PER_INCH)
    labels = [textwrap.fill(entry.label, label_length) for entry in entries]
    entry_length = max(len(label) for label in labels) + _HANDLE_CHARACTERS
    entries_that_fit = int(room * _ROW_CHARACTERS_PER_INCH / entry_length)
    across = min(max(entries_that_fit, 1), len(labels))
    figure.legend(
        [Line2D([], [], **entry.style) for entry in entries],
        [literal(label) for label in labels],
        loc="outside lower center",
        ncols=across,
        frameon=False,
        fontsize=9 * font_scale,
    )
    rows = math.ceil(len(labels) / across)
    figure.set_size_inches(width, height + _ROW_INCHES * font_scale * rows)


def line_entries(results: Results, *laid_out: str) -> list[Entry]:
    """Return an entry for each line of a figure that lays out these keys. A lone one needs none."""
    lines = lines_of(results.groups, *laid_out)
    entries = [Entry(line.label or "runs", group_style(index)) for index, line in enumerate(lines)]
    agents = enumerate(lines_of(results.references, *laid_out))
    entries += [
        Entry(line.label or "champion", agent_style(results, index)) for index, line in agents
    ]
    return entries if len(entries) > 1 else []


def agent_style(results: Results, index: int) -> dict[str, Any]:
    """Return the keywords for a line of references: grey beside runs, and else in colour."""
    return reference_style(index) if results.groups else group_style(index)


def _entries(results: Results, with_references: bool) -> list[Entry]:
    prefix = f"{results.varied}=" if results.varied else ""
    entries = []
    for index, group in enumerate(results.groups):
        runs = group.size
        finished = group.finished
        count = counted(runs, "run") if finished == runs else f"{finished} of {runs} runs finished"
        name = group.label if group.is_renamed else prefix + group.label
        entries.append(Entry(f"{name} ({count})", group_style(index)))
    if with_references:
        for index, reference in enumerate(results.references):
            style = reference_style(index)
            if not results.groups:  # There are no curves, so the figure has no such line.
                style["linewidth"] = 0
            entries.append(Entry(reference.label, style))

    # Where a tick shows only a number, the legend says what it stands for.
    ticks = short_names(results)
    for index, entry in enumerate(entries):
        if ticks[index] == f"#{index + 1}":
            entries[index] = Entry(f"{ticks[index]}: {entry.label}", entry.style)
    if not results.groups:
        entries = [entry for entry in entries if entry.label.startswith("#")]
    if any(group.size > 1 and group.finished < group.size for group in results.groups):
        dotted = {"color": INK, "linestyle": ":"}
        entries.append(Entry("only some runs have come this far", dotted))
    return entries


def _split_warning(results: Results) -> str:
    if results.split_name != "validation":
        return ""
    return "Validation scores" + (
        ", on which the champions were chosen." if results.groups else "."
    )


def _rules_warning(results: Results, laid_out: Sequence[str]) -> str:
    """Return a warning if the rules differ in more than the figure shows, or else ""."""
    rules = differing_rules(results)
    if rules - set(map(rule_set_by, laid_out)):
        played = "tested" if results.split == "test" else "made"
        named = ", ".join(sorted(rules)[:3]) + ", …" * (len(rules) > 3)
        return f"Scores that were {played} under different rules ({named}) do not compare."
    keys = {key for group in results.groups if group.runs for key in group.keys}
    if rules or not any(key.startswith(("game", "train.game.", "val.game.")) for key in keys):
        return ""
    if results.split == "val":
        return "Training follows each group's own rules. Validation is alike for all."
    if all(key.startswith("train.") for key in keys if "game" in key.split(".")):
        return "Training follows each group's own rules. Validation and the test are alike for all."
    return "Training and validation follow each group's own rules. Only the test is alike for all."
