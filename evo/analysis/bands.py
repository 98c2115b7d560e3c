"""A group's curve: the interquartile mean of its runs at each point, with an interval."""

import logging
from typing import NamedTuple

import numpy as np

from evo.analysis.groups import Group
from evo.analysis.statistics import bootstrap_bounds, interquartile_mean
from games.contract import Array

_POINTS = 200
_RESAMPLES = 1000


class Band(NamedTuple):
    x: Array
    centre: Array
    low: Array
    high: Array
    whole: Array
    """Where every run of the group has come this far."""


def band(group: Group, x: str, column: str) -> Band | None:
    """Return `column` against `x`, or None if no run has it. No run is extended past its ends."""
    for run in group.runs:
        if (
            column not in run.history
            and any(column in other.history for other in group.runs)
            and len(run.history)
        ):
            logging.getLogger("evo").warning(f"{run.path} has no {column}, and is left out of it.")
    tables = [run.history[[x, column]].dropna() for run in group.runs if column in run.history]
    curves = [table.to_numpy(float).T for table in tables if len(table)]
    if not curves:
        return None
    first = max(xs[0] for xs, _ in curves)
    # Past the end of the shortest finished run only the longer ones are left, a biased sample.
    ends = [run.history[x].max() for run in group.runs if run.summary]
    last = max(min(ends, default=np.inf), first)
    points = np.unique(np.concatenate([xs[(xs >= first) & (xs <= last)] for xs, _ in curves]))
    if len(points) > _POINTS:
        points = points[np.linspace(0, len(points) - 1, _POINTS).round().astype(int)]
    values = np.array([np.interp(points, xs, ys, right=np.nan) for xs, ys in curves]).T
    counts = np.isfinite(values).sum(axis=1)

    centre, low, high = np.full((3, len(points)), np.nan)
    for count in np.unique(counts):
        here = counts == count
        present = np.sort(values[here])[:, :count]  # NaN sorts last.
        centre[here] = interquartile_mean(present)
        if count > 1:
            low[here], high[here] = bootstrap_bounds(present, _RESAMPLES)
    return Band(points, centre, low, high, counts == len(curves))
