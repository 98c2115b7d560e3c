"""A group's curve: the interquartile mean of its runs at each point, with an interval."""

import logging
from typing import NamedTuple

import numpy as np

from evo.analysis.groups import Group
from evo.analysis.statistics import interquartile_mean, run_bounds
from games.core.contract import Array

_MOST_POINTS = 200
_RESAMPLES = 1000


class Band(NamedTuple):
    """A curve and its 95% interval, each (points,). The bounds are NaN where one run is left."""

    x: Array
    centre: Array
    low: Array
    high: Array
    whole: Array
    """Where every run of the group has come this far."""


def band(group: Group, x: str, column: str) -> Band | None:
    """Return the history's `column` against its column `x`, or None if no run has it.

    No run is extended past its ends. For a function the bounds are the worst and the best run:
    an interval of a few losses often reaches 0, which would fill a log axis.
    """
    curves = _curves_of_runs(group, x, column)
    if not curves:
        return None
    points = _shared_points(group, x, curves)
    values = np.array([np.interp(points, xs, ys, right=np.nan) for xs, ys in curves]).T
    counts = np.isfinite(values).sum(axis=1)  # How many runs reach each point.

    centre = np.full(len(points), np.nan)
    low = np.full(len(points), np.nan)
    high = np.full(len(points), np.nan)
    for count in np.unique(counts):
        here = counts == count
        present = np.sort(values[here])[:, :count]  # NaN sorts last.
        centre[here] = interquartile_mean(present)
        if count > 1 and "function" in group.settings:
            low[here], high[here] = present[:, 0], present[:, -1]
        elif count > 1:
            low[here], high[here] = run_bounds(present, _RESAMPLES)
    return Band(points, centre, low, high, counts == len(curves))


def _curves_of_runs(group: Group, x: str, column: str) -> list[Array]:
    """Return the xs and ys (2, rows) of each run that has any. Warn of a run without the column."""
    if not any(column in run.history for run in group.runs):
        return []
    curves = []
    for run in group.runs:
        if column in run.history:
            curve = np.array([run.history[name].to_numpy(float) for name in (x, column)])
            is_known = ~np.isnan(curve).any(axis=0)
            if is_known.any():
                curves.append(curve[:, is_known])
        elif len(run.history):
            logging.getLogger("evo").warning(f"{run.path} has no {column}, and is left out of it.")
    return curves


def _shared_points(group: Group, x: str, curves: list[Array]) -> Array:
    """Return the values of x (points,) at which the runs are compared."""
    first = max(xs[0] for xs, _ in curves)
    # Past the end of the shortest finished run only the longer ones are left, a biased sample.
    ends = [run.history[x].max() for run in group.runs if run.summary]
    last = max(min(ends, default=np.inf), first)
    in_range = [xs[(xs >= first) & (xs <= last)] for xs, _ in curves]
    points = np.unique(np.concatenate(in_range))
    if len(points) > _MOST_POINTS:
        evenly_spaced = np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int)
        points = points[evenly_spaced]
    return points
