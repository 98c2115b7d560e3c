"""How a figure tells its groups apart: line styles, short names, the legend and its caveat."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

from evo.analysis.comparison import rules_differ
from evo.analysis.groups import Results, as_typed
from evo.analysis.style import COLOURS, INK, literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "osD^vP*X<>"
_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (3, 3), (8, 1.5))
_LONGEST_TICK = 26
_GREY = "#666666"


def group_style(index: int) -> dict[str, Any]:
    """Colour and marker differ together, so that a figure also works in grey."""
    colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.5}


def reference_style(index: int) -> dict[str, Any]:
    return {"color": _GREY, "dashes": _DASHES[index % len(_DASHES)], "linewidth": 1.2}


def short_names(results: Results) -> list[str]:
    """Return a short name for each group and reference. A long one gets a number instead."""
    groups = [
        ", ".join(map(as_typed, group.keys.values())) or group.label for group in results.groups
    ]
    names = [*groups, *(reference.label.removeprefix("agent=") for reference in results.references)]
    return [name if len(name) <= _LONGEST_TICK else f"#{n}" for n, name in enumerate(names, 1)]


def add_legend(figure: "Figure", results: Results, with_references: bool) -> None:
    from matplotlib.lines import Line2D

    named, entries = f"{results.varied}=" if results.varied else "", []
    for index, group in enumerate(results.groups):
        runs, done = len(group.runs), len(group.tests)
        count = (
            f"{runs} run{'s' * (runs > 1)}" if done == runs else f"{done} of {runs} runs finished"
        )
        entries.append((f"{named}{group.label} ({count})", group_style(index)))
    if with_references:
        blank = {} if results.groups else {"linewidth": 0}
        entries += [(r.label, reference_style(i) | blank) for i, r in enumerate(results.references)]
    for index, tick in enumerate(short_names(results)[: len(entries)]):
        if tick == f"#{index + 1}":
            entries[index] = (f"{tick}: {entries[index][0]}", entries[index][1])
    entries = [entry for entry in entries if results.groups or entry[0].startswith("#")]
    if any(len(group.tests) < len(group.runs) > 1 for group in results.groups):
        entries.append(("only some runs have come this far", {"color": INK, "linestyle": ":"}))
    width, height = figure.get_size_inches()
    if warnings := list(filter(None, [_rules_warning(results), *results.caveats])):
        lines = [textwrap.fill(warning, int(width * 15)) for warning in warnings]
        figure.suptitle(literal("\n".join(lines)), fontsize=9, style="italic")
    if not entries:
        return
    labels = [textwrap.fill(label, int(width * 11)) for label, _ in entries]
    across = min(max(int(width * 13 / (max(map(len, labels)) + 8)), 1), len(labels))
    handles = [Line2D([], [], **style) for _, style in entries]
    figure.legend(
        handles,
        list(map(literal, labels)),
        loc="outside lower center",
        ncols=across,
        frameon=False,
        fontsize=9,
    )
    figure.set_size_inches(width, height + 0.22 * math.ceil(len(labels) / across))


def _rules_warning(results: Results) -> str:
    if rules_differ(results):
        return "These were tested under different rules, so their scores do not compare."
    if any(key.partition(".")[0] == "game" for group in results.groups for key in group.keys):
        return (
            "Training and validation follow each group's own rules. Only the test is alike for all."
        )
    return ""
