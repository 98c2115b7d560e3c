"""Decides who stays in an archive, and changes its arrays with as little copying as it can."""

from collections.abc import Mapping

import numpy as np

from games.core.contract import Array
from games.jit.kernel import kernel

PROVEN_TRIALS = 3

_DROPPED, _RIVAL, _ELITE = range(3)
_NONE = -1
_SCATTER = 2654435761  # Knuth's multiplier for hashing.


@kernel
def settle(
    old: tuple[Array, Array, Array],
    new: tuple[Array, Array, Array],
    unsettled: Array,
    levels: int,
    is_elite: Array,
) -> tuple[int, Array, Array, Array]:
    """Have newcomers compete with the members in their cells.

    Args:
        old: The members' cells, fitness and trials.
        new: The same of the newcomers.
        unsettled: Further cells whose members must compete again.
        levels: More trials than so many give no advantage.
        is_elite: The members', which is brought up to date.

    Returns:
        The last three arguments of `rearrange`, and whether each newcomer is an elite.
    """
    table = _table_of(np.concatenate((new[0], unsettled)))
    rivals = _among(old[0], table)
    slots = np.concatenate((old[0][rivals], new[0]))
    for one, cell in enumerate(slots):
        slots[one] = _slot_of(table, cell)
    fitness = np.concatenate((old[1][rivals], new[1]))
    trials = np.concatenate((old[2][rivals], new[2]))
    standings = _standings(slots, fitness, trials, np.full((len(table), levels), _NONE, np.int32))
    of_rivals, of_new = standings[: len(rivals)], standings[len(rivals) :]
    is_elite[rivals] = of_rivals == _ELITE

    # The last who stay fill the gaps of those who go, so that few move.
    earlier, gone, come = len(is_elite), rivals[of_rivals == _DROPPED], np.flatnonzero(of_new)
    count = earlier - len(gone) + len(come)
    moves_up = np.ones(max(earlier - count, 0), np.bool_)
    moves_up[gone[gone >= count] - count] = False
    changed = np.concatenate((gone[gone < count], np.arange(earlier, count)))
    sources = np.concatenate((np.flatnonzero(moves_up) + count - earlier, come))
    return count, changed, sources, of_new == _ELITE


@kernel
def _standings(cells: Array, fitness: Array, trials: Array, best: Array) -> Array:
    """Return what becomes of each. Of equals, the earlier stays.

    `best` (cells, levels) is room for the fittest of each.
    """
    levels = best.shape[1]
    for one, cell in enumerate(cells):
        level = int(min(trials[one], levels)) - 1
        if best[cell, level] == _NONE or fitness[one] > fitness[best[cell, level]]:
            best[cell, level] = one
    standings = np.full(len(cells), _DROPPED, np.int8)
    for cell in cells:
        last = _NONE
        for level in range(levels - 1, -1, -1):
            one = best[cell, level]
            if one != _NONE and (last == _NONE or fitness[one] > fitness[last]):
                standings[one] = _ELITE if last == _NONE else _RIVAL
                last = one
    return standings


@kernel
def _table_of(cells: Array) -> Array:
    """Return a hash table of some cells. An archive can have millions, and few are contested."""
    size = 16
    while size < 8 * len(cells):
        size *= 2
    table = np.full(size, _NONE, np.int32)
    for cell in cells:
        table[_slot_of(table, cell)] = cell
    return table


@kernel
def _slot_of(table: Array, cell: int) -> int:
    """Return where a cell is in a hash table, or else where it would go."""
    slot = (cell * _SCATTER >> 16) & (len(table) - 1)
    while table[slot] != _NONE and table[slot] != cell:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@kernel
def _among(cells: Array, table: Array) -> Array:
    """Return the indices of the cells that are in a hash table."""
    found, count = np.empty(len(cells), np.int64), 0
    for index, cell in enumerate(cells):
        found[count] = index
        count += table[_slot_of(table, cell)] == cell
    return found[:count]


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
