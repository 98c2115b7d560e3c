"""A tournament's results: as text, as tables and as a picture."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evo.analysis.style import COLOURS, drawing, literal, new_figure
from evo.store.history import as_text_cell, cell
from evo.tournaments.ratings import Ratings, cycles_in, scores_of
from games.core.contract import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CYCLES_SHOWN = 5
_MOST_WITH_NUMBERS = 16
_INCHES_PER_PLAYER = 0.42


class Standings(NamedTuple):
    """The players stay in the order in which they were given."""

    labels: list[str]
    outcomes: Array
    ratings: Ratings

    def to_text(self) -> str:
        """Return the players from the highest rating down, and any cycles among them."""
        width = max(map(len, self.labels))
        means = np.nanmean(scores_of(self.outcomes), axis=1)
        lines = [f"{'':{width}} {'rating':>7} {'95% interval':>16} {'mean score':>11}"]
        for player in np.argsort(-self.ratings.values, kind="stable"):
            value, low, high = (column[player] for column in self.ratings)
            interval = _interval_text(low, high)
            lines.append(
                f"{self.labels[player]:{width}} {value:+7.0f} {interval:>16} {means[player]:11.3f}"
            )
        cycles = cycles_in(self.outcomes)
        lines.append(f"\nClear cycles, which no rating can show: {len(cycles) or 'none'}")
        for trio in cycles[:_MOST_CYCLES_SHOWN]:
            lines.append("  " + " beats ".join(self.labels[player] for player in (*trio, trio[0])))
        return "\n".join(lines)

    def scores_csv(self) -> str:
        """Return each row's mean score against each column."""
        return self._csv(self.labels, scores_of(self.outcomes))

    def ratings_csv(self) -> str:
        """Return each player's rating, its interval, and its games."""
        columns = ["rating", "low", "high", "lost", "drawn", "won"]
        return self._csv(columns, np.column_stack([*self.ratings, self.outcomes.sum(axis=1)]))

    def draw(self, title: str) -> "Figure":
        """Return a heat map of the scores, with the ratings beside it."""
        scores, count = scores_of(self.outcomes), len(self.labels)
        labels = [literal(label) for label in self.labels]
        side = min(max(_INCHES_PER_PLAYER * count, 2.4), 12) + 0.07 * max(map(len, labels))
        with drawing:
            figure, (heat, rated) = new_figure(1, 2, width=side + 1.2, height=side + 1.2)
            heat.grid(visible=False)
            image = heat.imshow(scores, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
            figure.colorbar(image, ax=heat, label="the row's score against the column")
            heat.set_yticks(range(count), labels)
            heat.set_xticks(range(count), labels, rotation=45, ha="right")
            for (row, column), score in np.ndenumerate(
                scores if count <= _MOST_WITH_NUMBERS else []
            ):
                if row != column:
                    colour = "white" if abs(score - 0.5) > 0.3 else "black"
                    heat.text(
                        column,
                        row,
                        f"{score:.2f}",
                        ha="center",
                        va="center",
                        fontsize=7,
                        color=colour,
                    )
            values, low, _ = self.ratings
            _draw_intervals(rated, self.ratings)
            rated.plot(values, range(count), "o", color=COLOURS[0], markersize=4)
            interval = "" if np.isnan(low).all() else ", with its 95% interval"
            rated.set(ylim=heat.get_ylim(), xlabel=f"Elo rating{interval}")
            rated.set_yticks(range(count), [""] * count)
            figure.suptitle(literal(title), fontsize=10)
        return figure

    def _csv(self, columns: Sequence[str], rows: Iterable[Array]) -> str:
        file = io.StringIO()
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["player", *map(as_text_cell, columns)])
        for label, row in zip(self.labels, rows, strict=True):
            writer.writerow([as_text_cell(label), *map(_cell, row)])
        return file.getvalue()


def _cell(value: float) -> str:
    return str(value) if np.isinf(value) else cell(value)


def _interval_text(low: float, high: float) -> str:
    if np.isnan(low):
        return "none"
    if np.isinf(low):
        return "unbounded" if np.isinf(high) else f"{high:+.0f} or less"
    return f"{low:+.0f} or more" if np.isinf(high) else f"{low:+.0f} to {high:+.0f}"


def _draw_intervals(axes: "Axes", ratings: Ratings) -> None:
    """Draw a line for each interval. An end without a limit is an arrow at the panel's edge."""
    figures = np.array(ratings)
    finite = figures[np.isfinite(figures)]
    margin = 0.15 * np.ptp(finite) + 1
    low, high = figures[1:].clip(finite.min() - margin, finite.max() + margin)
    places = np.arange(len(low))
    axes.hlines(places, low, high, COLOURS[0])
    for drawn, end, arrow in ((low, ratings.low, "<"), (high, ratings.high, ">")):
        is_open = np.isinf(end)
        axes.plot(drawn[is_open], places[is_open], arrow, color=COLOURS[0], markersize=4)
