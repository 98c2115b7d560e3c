"""The champions' scores against a swept key: `x=KEY`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from evo.analysis.comparison import Row, differing_rules, estimate_rows, rule_set_by
from evo.analysis.curves import new_panel_rows, share_y_axis, tested_metrics
from evo.analysis.groups import Group, Reference, Results, as_typed, sort_key
from evo.analysis.intervals import number
from evo.analysis.legend import add_legend, agent_style, group_style, line_entries
from evo.analysis.panels import lines_of, own_value, split_by, word_for
from evo.analysis.style import drawing, fit_to_width, literal
from games.core.contract import Array
from games.core.errors import InputError, suggest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LEAST_LOG_RATIO = 4  # Of the highest value to the lowest.
_MOST_TICKS = 10
_TICK_CHARACTERS_PER_INCH = 10
_LINE_GAP = 0.018  # Lines stand apart by this share of the axis, so that no interval hides another.
_MARGIN = 0.07


class Scale(NamedTuple):
    """The values that a key takes, in order, each with the text of its tick."""

    key: str
    values: list[Any]
    texts: list[str]

    @classmethod
    def of(cls, results: Results, key: str) -> Self:
        """Return the scale that has room for all the results."""
        found = {}
        for row in results.rows:
            for value in value_of(row, key, results):
                found[as_typed(value)] = value, row.words.get(key, as_typed(value))
        values, texts = zip(*sorted(found.values(), key=lambda one: sort_key(one[0])), strict=True)
        return cls(key, list(values), list(texts))

    def place(self, value: Any) -> int:
        """Return the place of a value."""
        return [as_typed(one) for one in self.values].index(as_typed(value))

    @property
    def is_numeric(self) -> bool:
        """Whether its values are numbers, and not categories."""
        return all(type(value) in (int, float) and np.isfinite(value) for value in self.values)

    @property
    def is_logarithmic(self) -> bool:
        """Whether its values, but for a 0, are spread more evenly by ratio than by difference."""
        if not self.is_numeric or self.values[0] < 0:
            return False
        values = np.array([value for value in self.values if value], float)
        if len(values) < 3 or values[-1] < _LEAST_LOG_RATIO * values[0]:
            return False
        by_ratio, by_difference = np.diff(np.log(values)), np.diff(values)
        return bool(by_ratio.std() / by_ratio.mean() < by_difference.std() / by_difference.mean())

    def label(self, axes: "Axes", positions: Sequence[float] | Array) -> None:
        """Put its ticks on an x axis, slanted if they need the room."""
        inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
        is_crowded = (
            max(map(len, self.texts)) * len(self.texts) > inches * _TICK_CHARACTERS_PER_INCH
        )
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
        axes.set_xticks(positions, [literal(text) for text in self.texts], **slant)


def value_of(row: Group | Reference, key: str, results: Results) -> list[Any]:
    """Return a list with a row's value of a key, or an empty one if it has no such setting."""
    if isinstance(row, Group) or key in row.keys:
        return own_value(row, key)
    rule = rule_set_by(key)  # An agent's score belongs where the runs played by the same rules.
    rules = {f"game.{name}": value for name, value in row.outcome["rules"].items()}
    return [rules[rule]] if rule in rules and rule in differing_rules(results) else []


def require_scores(results: Results, metrics: Sequence[str], x: str) -> None:
    """Refuse a metric that the champions have no figure for."""
    known = tested_metrics(results)
    if not known:
        advice = "No run has finished, or all were validated against themselves in self-play."
        if results.split == "test":
            advice = "Wait for a run to finish, or give split=val if they have no test."
        raise InputError(f"x={x} needs {results.split_name} scores. {advice}")
    for metric in metrics:
        if metric not in known:
            raise InputError(
                f"x={x} draws a stat of the champions, and metric={metric} is none. "
                f"{suggest(metric, sorted(known))}"
            )


def score_label(results: Results, metric: str) -> str:
    """Return the words for the axis that a metric is on."""
    return literal(f"{results.split_name} {metric.replace('_', ' ')}")


def estimate_words(results: Results, has_dots: bool = False) -> str:
    """Say what the figures and their intervals are."""
    counts = sorted({len(group.outcomes) for group in results.groups} - {0})
    if not counts:
        return "Means, with 95% intervals over episodes."
    if counts == [1]:
        return "One run each, so there are no intervals over runs."
    runs = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    return f"Interquartile means of {runs} runs, with 95% intervals." + " Dots are runs." * has_dots


def best_values(results: Results, key: str) -> list[str]:
    """Say at which value of a key each line is highest, unless that changes the rules."""
    if rule_set_by(key) in differing_rules(results):
        return []
    scores = {id(row.of): row.estimate for row in estimate_rows(results, "score")}
    sentences = []
    for line in lines_of(results.groups, key):
        tried = [
            (one.value, row) for row in line.rows if (one := scores[id(row)]) and key in row.keys
        ]
        if len(tried) > 1:
            top = max(score for score, _ in tried)
            best = " and ".join(word_for(row, key) for score, row in tried if score == top)
            whose = f" of {line.label}" if line.label else ""
            sentences.append(f"The {results.highest}{whose} is {number(top)}, at {best}.")
    return sentences


def draw_by_setting(
    results: Results,
    metrics: Sequence[str],
    key: str,
    width: float | None = None,
    panel_key: str | None = None,
) -> "Figure":
    """Return a figure of each metric against a key, with a line for each other group.

    A group or a reference that has no such setting is a level line.

    Raises:
        InputError: If the champions have no figure for a metric.
    """
    require_scores(results, metrics, key)
    laid_out = [key, *filter(None, [panel_key])]
    scale = Scale.of(results, key)
    panels = split_by(results, panel_key) if panel_key else {"": results}
    lines = [
        *((one, group_style(n)) for n, one in enumerate(lines_of(results.groups, *laid_out))),
        *(
            (one, agent_style(results, n))
            for n, one in enumerate(lines_of(results.references, *laid_out))
        ),
    ]
    with drawing:
        size = (3.9, 3.3) if len(panels) > 1 else (6.0, 3.8)
        figure, places = new_panel_rows(len(metrics), len(panels), width, size)
        for metric, own in zip(metrics, places, strict=True):
            for axes, (title, part) in zip(own, panels.items(), strict=True):
                rows = {id(row.of): row for row in estimate_rows(part, metric) if row.estimate}
                here = [
                    ([rows[id(one)] for one in line.rows if id(one) in rows], style)
                    for line, style in lines
                ]
                _draw_lines(axes, here, scale, results)
                axes.set_title(literal(title), fontsize=10)
            share_y_axis(own, results, score_label(results, metric))
        font_scale = fit_to_width(figure, width)
        entries = line_entries(results, *laid_out)
        caption = estimate_words(results, has_dots=True)
        add_legend(figure, results, True, font_scale, laid_out, entries, caption)
    return figure


def _draw_lines(
    axes: "Axes", lines: list[tuple[list[Row], dict[str, Any]]], scale: Scale, results: Results
) -> None:
    positions = _lay_out(axes, scale)
    straighten = axes.xaxis.get_transform()  # To where equal distances look equal.
    straight = straighten.transform(positions)
    span = np.ptp(straight) or 1
    placed = [any(value_of(row.of, scale.key, results) for row in rows) for rows, _ in lines]
    nearest = np.diff(straight).min(initial=span)
    gap = min(_LINE_GAP * span, nearest / 2 / max(sum(placed), 1))
    shifts = iter(gap * (np.arange(sum(placed)) - (sum(placed) - 1) / 2))
    for (rows, style), is_placed in zip(lines, placed, strict=True):
        xs = straighten.inverted().transform(straight + (next(shifts) if is_placed else 0))
        points = []
        for row in rows:
            if found := value_of(row.of, scale.key, results):
                points.append((float(xs[scale.place(found[0])]), row))
            else:
                _draw_level(axes, row, style)
        points.sort(key=lambda point: point[0])
        _draw_line(axes, points, style if scale.is_numeric else style | {"linewidth": 0.6})
    margin = max(_MARGIN * span, gap * sum(placed)) if scale.is_numeric else 0.5
    ends = np.array([straight[0] - margin, straight[-1] + margin])
    axes.set_xlim(*straighten.inverted().transform(ends))


def _lay_out(axes: "Axes", scale: Scale) -> Array:
    """Set up the x axis, and return the position (values,) of each value on it."""
    positions = np.array(scale.values if scale.is_numeric else range(len(scale.values)), float)
    if scale.is_logarithmic and scale.values[0]:
        axes.set_xscale("log")
    elif scale.is_logarithmic:  # It is linear from 0 to the next value.
        axes.set_xscale("symlog", linthresh=scale.values[1], linscale=0.6)
    if len(positions) <= _MOST_TICKS or not scale.is_numeric:
        scale.label(axes, positions)
        axes.set_xticks([], minor=True)
    axes.set_xlabel(literal(scale.key + " (log scale)" * scale.is_logarithmic))
    return positions


def _draw_line(axes: "Axes", points: list[tuple[float, Row]], style: dict[str, Any]) -> None:
    """Draw a line through the estimates, with their intervals and a faint dot for each run."""
    if not points:
        return
    xs, estimates = [x for x, _ in points], [row.estimate for _, row in points if row.estimate]
    axes.plot(xs, [one.value for one in estimates], **dict(style, marker=style.get("marker", "_")))
    for (x, row), (value, low, high) in zip(points, estimates, strict=True):
        if low is not None and high is not None:
            reach = np.abs([[value - low], [high - value]])
            axes.errorbar(x, value, reach, fmt="none", color=style["color"], lw=1, capsize=2.5)
        if row.runs and row.runs > 1:
            dots = [x] * row.runs
            axes.plot(dots, row.scores, "o", color=style["color"], alpha=0.3, markersize=4, mew=0)


def _draw_level(axes: "Axes", row: Row, style: dict[str, Any]) -> None:
    assert row.estimate is not None
    value, low, high = row.estimate
    axes.axhline(value, **style)
    if low is not None and high is not None:
        axes.axhspan(low, high, color=style["color"], alpha=0.12, linewidth=0)
