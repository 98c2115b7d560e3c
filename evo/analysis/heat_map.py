"""The champions' scores against two swept keys: `x=KEY y=KEY`."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from evo.analysis.by_setting import Scale, estimate_words, require_scores, score_label, value_of
from evo.analysis.comparison import Row, estimate_rows
from evo.analysis.curves import least_loss, new_panel_rows
from evo.analysis.groups import Results, sort_key
from evo.analysis.intervals import number
from evo.analysis.legend import add_legend
from evo.analysis.panels import lines_of
from evo.analysis.style import drawing, fit_to_width, literal
from games.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

_MOST_PANELS = 24
_CELL_INCHES = (0.95, 0.55)
_LARGEST_PANEL = 9  # In inches.
_DARKEST_FOR_BLACK_TEXT = 0.55
_SMALLEST_TEXT = 6  # In points.
_LETTER_WIDTH = 0.6  # As a share of the font's size.


def draw_heat_maps(
    results: Results,
    metrics: Sequence[str],
    x: str,
    y: str,
    width: float | None = None,
    panel_key: str | None = None,
) -> "Figure":
    """Return a figure with a map for each metric and each other group. A metric's share a scale.

    Nothing is averaged away, so every other key has panels. Those of `panel_key` change slowest.

    Raises:
        InputError: If the champions have no figure for a metric, or no group has both keys.
    """
    from matplotlib.colors import Normalize, SymLogNorm

    require_scores(results, metrics, x)
    placed = [
        row for row in results.rows if value_of(row, x, results) and value_of(row, y, results)
    ]
    if not placed:
        raise InputError(f"No group has both {x} and {y}, so there is no heat map.")
    if others := [row.label for row in results.rows if not any(row is one for one in placed)]:
        logging.getLogger("evo").warning(
            f"These lack {x} or {y}, and are only in the table: {'; '.join(others)}."
        )
    panels = lines_of(placed, x, y)
    panels.sort(key=lambda panel: sort_key(panel.keys.get(panel_key or "")))
    if len(panels) > _MOST_PANELS:
        raise InputError(f"The other keys would make {len(panels)} heat maps. Name fewer runs.")
    scales = Scale.of(results, x), Scale.of(results, y)
    across, down = (
        min(1.3 + inches * len(scale.values), _LARGEST_PANEL)
        for inches, scale in zip(_CELL_INCHES, scales, strict=True)
    )
    with drawing:
        size = across + 0.9 / min(len(panels), 4), down
        figure, places = new_panel_rows(len(metrics), len(panels), width, size)
        maps = []
        for metric, own in zip(metrics, places, strict=True):
            rows = {id(row.of): row for row in estimate_rows(results, metric) if row.estimate}
            values = [_value(rows[id(one)]) for one in placed if id(one) in rows]
            if not values:
                raise InputError(f"No group that has both {x} and {y} has a figure for {metric}.")
            least = least_loss(values) if results.is_for_functions else None
            colours = SymLogNorm(least) if least else Normalize()
            colours.autoscale(values)
            for axes, panel in zip(own, panels, strict=True):
                cells = {
                    tuple(one.place(*value_of(of, one.key, results)) for one in scales): rows[
                        id(of)
                    ]
                    for of in panel.rows
                    if id(of) in rows
                }
                image = _draw_map(axes, cells, scales, colours)
                axes.set_title(literal(panel.label), fontsize=10)
                maps.append((axes, cells, colours))
            bar = figure.colorbar(image, ax=own, label=score_label(results, metric), aspect=25)
            bar.ax.tick_params(labelsize=9)
        font_scale = fit_to_width(figure, width)
        laid_out = [x, y, *(key for panel in panels for key in panel.keys)]
        add_legend(figure, results, False, font_scale, laid_out, [], estimate_words(results))
        figure.draw_without_rendering()  # Only now is the size of a cell known.
        for axes, cells, colours in maps:
            _write_cells(axes, cells, scales, colours)
    return figure


def _value(row: Row) -> float:
    assert row.estimate is not None
    return row.estimate.value


def _draw_map(
    axes: "Axes", cells: dict[tuple[int, ...], Row], scales: Sequence[Scale], colours: "Normalize"
) -> "AxesImage":
    """Colour the cells. One without a score stays grey."""
    x, y = scales
    values = np.full((len(y.values), len(x.values)), np.nan)
    for (column, line), row in cells.items():
        values[line, column] = _value(row)
    axes.grid(visible=False)
    axes.set_facecolor("#EEEEEE")
    axes.spines[:].set_visible(False)
    image = axes.imshow(
        values, "viridis", colours, origin="lower", aspect="auto", interpolation="nearest"
    )
    x.label(axes, range(len(x.values)))
    axes.set_yticks(range(len(y.values)), [literal(text) for text in y.texts])
    axes.set(xlabel=literal(x.key), ylabel=literal(y.key))
    return image


def _write_cells(
    axes: "Axes", cells: dict[tuple[int, ...], Row], scales: Sequence[Scale], colours: "Normalize"
) -> None:
    """Write each score, and its interval below it, as far as the cells have room."""
    points = 72 / axes.figure.dpi
    wide = axes.bbox.width * points / len(scales[0].values)
    high = axes.bbox.height * points / len(scales[1].values)
    scores = {place: number(_value(row)) for place, row in cells.items()}
    intervals = {
        place: f"{number(row.estimate.low)} to {number(row.estimate.high)}"
        for place, row in cells.items()
        if row.estimate and row.estimate.low is not None and row.estimate.high is not None
    }

    def fitting(texts: dict[tuple[int, ...], str], most: float) -> float:
        return min(most, wide / _LETTER_WIDTH / max(map(len, texts.values()), default=1))

    large, small = fitting(scores, min(10, high * 0.8)), fitting(intervals, min(7, high / 3.2))
    if large < _SMALLEST_TEXT:
        return
    for place, row in cells.items():
        ink = "black" if colours(_value(row)) > _DARKEST_FOR_BLACK_TEXT else "white"
        has_interval = place in intervals and small >= _SMALLEST_TEXT
        lines = [(scores[place], large, 0.6 * small * has_interval)]
        if has_interval:
            lines.append((intervals[place], small, -0.7 * large))
        for text, size, rise in lines:
            height = place[1] + rise / high
            axes.text(
                place[0],
                height,
                text,
                size=size,
                color=ink,
                ha="center",
                va="center",
                in_layout=False,
            )
