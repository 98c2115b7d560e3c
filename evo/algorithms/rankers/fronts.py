"""Pareto fronts. `values` is always (points, objectives), and every objective is maximised.

One point dominates another if it is at least as good in every objective, and better in one. The
sorting and the hypervolume are those of the `moocore` library, which is written in C.
"""

import itertools

import numpy as np

from games.core.contract import Array


def front_numbers(values: Array) -> Array:
    """Return each point's front (points,): 0 if none dominates it, 1 if only those do, etc."""
    import moocore

    return np.asarray(moocore.pareto_rank(values, maximise=True), np.int64)


def first_front(values: Array) -> Array:
    """Return the indices of the points that none dominates. Of equal points, only the first."""
    import moocore

    return np.flatnonzero(moocore.is_nondominated(values, maximise=True))


def hypervolume(values: Array, reference: Array) -> float:
    """Return the volume that the points dominate, as far as it is better than `reference`."""
    import moocore

    return float(moocore.hypervolume(values, ref=reference, maximise=True))


def front_volumes(front: Array) -> Array:
    """Return what gives a front's hypervolume for any reference point below it.

    That is its lowest value of each objective, and then the volume down to those in each subset of
    the objectives: (objectives + 2 ** objectives,).
    """
    lowest = front.min(axis=0)
    volumes = [
        hypervolume(front[:, kept], lowest[kept])
        if kept.sum() > 1
        else np.ptp(front[:, kept], axis=0).prod()
        for kept in _subsets(len(lowest))
    ]
    return np.concatenate([lowest, volumes])


def volumes_down_to(reference: Array, described: Array) -> Array:
    """Return the hypervolumes (...) of fronts, from the rows (..., any) of `front_volumes`.

    The space between the reference point and a front's lowest values is made of prisms. Each has
    a subset's volume as its base, and the gaps in the other objectives as its heights.
    """
    lowest, bases = np.split(described, [len(reference)], axis=-1)
    gaps = lowest - reference
    total = np.zeros(described.shape[:-1])
    for number, kept in enumerate(_subsets(len(reference))):
        total += bases[..., number] * gaps[..., ~kept].prod(axis=-1)
    return total


def _subsets(count: int) -> Array:
    return np.array(list(itertools.product([False, True], repeat=count)))


def crowding_distances(values: Array, fronts: Array) -> Array:
    """Return how much room (points,) each point has on its front, as in Deb et al. (2002).

    It is the sum of the gaps between its two neighbours in each objective, as shares of the front's
    extent. The ends have infinite room. An objective that is the same all over a front has no ends.
    """
    distances = np.zeros(len(values))
    for column in values.T:
        order = np.lexsort((column, fronts))
        ordered = column[order]
        _, firsts, sizes = np.unique(fronts[order], return_index=True, return_counts=True)
        lasts = firsts + sizes - 1
        extents = np.repeat(ordered[lasts] - ordered[firsts], sizes)
        gaps = np.roll(ordered, -1) - np.roll(ordered, 1)
        gaps[firsts] = gaps[lasts] = np.inf
        distances[order] += np.divide(gaps, extents, out=np.zeros(len(gaps)), where=extents > 0)
    return distances


def pareto_merits(values: Array) -> Array:
    """Return numbers (points,) that order the points by their front, and then by their room.

    Of equal points, all but the first come after every other point. Otherwise the many genomes that
    fail alike, by dying at once for example, could fill the first front.
    """
    distinct, firsts, copies = np.unique(values, axis=0, return_index=True, return_inverse=True)
    fronts = front_numbers(distinct)
    room = crowding_distances(distinct, fronts)
    standing = fronts.max() - fronts + 0.5 - 0.5 / (1 + room)  # Room adds from 0 to a half.
    merits: Array = standing[copies]
    merits[firsts] += fronts.max() + 1  # That lifts them above every copy.
    return merits


def thinned(values: Array, count: int) -> Array:
    """Return the indices of at most `count` points of a front, spread evenly. The first stays."""
    indices = np.arange(len(values))
    while len(indices) > count:
        room = crowding_distances(values[indices], np.zeros(len(indices), np.int64))
        indices = np.delete(indices, 1 + room[1:].argmin())
    return indices
