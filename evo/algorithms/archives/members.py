"""Decides who stays in an archive, and changes its arrays with as little copying as it can."""

from collections.abc import Mapping

import numpy as np

from games.core.contract import Array
from games.jit.kernel import kernel

PROVEN_TRIALS = 3

_DROPPED, _RIVAL, _ELITE = range(3)


@kernel
def settle(
    cells: Array, fitness: Array, trials: Array, cell_count: int, earlier: int
) -> tuple[Array, Array, Array]:
    """Have the first `earlier`, who are the members so far, compete with the newcomers after them.

    Returns:
        Who is in each position afterwards, the positions that have changed, and whether each has
        an elite. The last who stay fill the gaps of those who go.
    """
    standings = _standings(cells, fitness, trials, cell_count)
    count = 0
    for standing in standings:
        count += standing != _DROPPED
    kept, changed = np.empty(count, np.int64), np.empty(count, np.int64)
    is_elite, changes, last = np.empty(count, np.bool_), 0, len(cells)
    for position in range(count):
        member = position
        while standings[member] == _DROPPED:
            member = last = last - 1
        kept[position], is_elite[position] = member, standings[member] == _ELITE
        if member != position or position >= earlier:
            changed[changes] = position
            changes += 1
    return kept, changed[:changes], is_elite


@kernel
def _standings(cells: Array, fitness: Array, trials: Array, cell_count: int) -> Array:
    """Return what becomes of each. Of equals, the earlier stays."""
    best = np.empty((cell_count, PROVEN_TRIALS), np.int32)  # The fittest of each cell and level.
    standings = np.empty(len(cells), np.int8)
    for cell in cells:
        for level in range(PROVEN_TRIALS):
            best[cell, level] = -1
    for member, cell in enumerate(cells):
        level = int(min(trials[member], PROVEN_TRIALS)) - 1
        rival = best[cell, level]
        standings[member] = _DROPPED
        if rival < 0 or fitness[member] > fitness[rival]:
            best[cell, level] = member
    for cell in cells:
        last = -1
        for level in range(PROVEN_TRIALS - 1, -1, -1):
            member = best[cell, level]
            if member >= 0 and (last < 0 or fitness[member] > fitness[last]):
                standings[member] = _ELITE if last < 0 else _RIVAL
                last = member
    return standings


def rearrange(
    state: dict[str, Array], new: Mapping[str, Array], count: int, changed: Array, sources: Array
) -> None:
    """Give the arrays that `new` names `count` rows, and fill the `changed` ones.

    Their `sources` are rows of `new`, or if they are negative, count from the end of the old rows.
    """
    is_new = sources >= 0
    taken, newcomers = changed[is_new], sources[is_new]
    for key, rows_of_new in new.items():
        rows = state[key]
        if len(taken) < len(changed):
            rows[changed[~is_new]] = rows[sources[~is_new]]
        state[key] = rows = rows[:count] if count <= len(rows) else _grown(rows, count)
        rows[taken] = rows_of_new[newcomers]


def _grown(rows: Array, count: int) -> Array:
    """Return these rows and then unset ones, as a view of an array that has room for more."""
    whole = rows.base
    if not (
        isinstance(whole, np.ndarray)
        and whole.shape[1:] == rows.shape[1:]
        and len(whole) >= count
        and np.may_share_memory(rows[:1], whole[:1])
    ):
        whole = np.empty((count + count // 4, *rows.shape[1:]), rows.dtype)
        whole[: len(rows)] = rows
    return whole[:count]
