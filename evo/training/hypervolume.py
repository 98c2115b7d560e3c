"""The history's hypervolume, and the reference point that it is measured from.

A front can grow past any point that was chosen early on. So the default point moves to stay below
every front, and the earlier generations are then measured again. A given point stays fixed.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evo.algorithms.rankers.fronts import first_front, front_volumes, hypervolume, volumes_down_to
from evo.config.columns import HYPERVOLUME
from evo.config.schema import Config
from evo.store.checkpoint import Checkpoint
from games.core.contract import Array

_FIRST_MARGIN = 0.1  # As a share of an objective's range in the first generation.
_LATER_MARGIN = 0.5  # As a share of how far the front has come down, so that moves are few.


class TradeOffs(NamedTuple):
    """What the history needs of one population's objectives in one generation."""

    front: Array
    """The values (any, objectives) that no other genome dominates."""
    worst: Array
    """The lowest value of each objective."""

    @classmethod
    def of(cls, values: Array) -> "TradeOffs":
        """Sum up a generation's values (pop, objectives)."""
        return cls(values[first_front(values)], values.min(axis=0))


def with_fronts(
    config: Config, now: Checkpoint, generation: int, trade_offs: Sequence[TradeOffs]
) -> tuple[Checkpoint, list[float]]:
    """Enter a generation's fronts. Return the run's hypervolume, and then any population's own."""
    fronts = [one.front for one in trade_offs]
    if len(trade_offs) > 1:
        together = np.vstack(fronts)
        fronts.insert(0, together[first_front(together)])
    reference = np.array(now.reference or config.front.reference or _first_reference(trade_offs))
    # A run from a release that kept no volumes cannot be measured again, so its point stays too.
    if config.front.reference or len(now.front_volumes) < generation:
        fixed = dataclasses.replace(now, reference=tuple(reference.tolist()))
        return fixed, [hypervolume(front, reference) for front in fronts]

    latest = np.array([front_volumes(front) for front in fronts])
    kept = np.concatenate([now.front_volumes.reshape(-1, *latest.shape), [latest]])
    first, lowest = kept[[0, -1], :, : len(reference)].min(axis=1)
    reference = np.where(lowest <= reference, lowest - _LATER_MARGIN * (first - lowest), reference)
    now = dataclasses.replace(now, reference=tuple(reference.tolist()), front_volumes=kept)
    return now, volumes_down_to(reference, latest).tolist()


def measured_again(now: Checkpoint) -> Checkpoint:
    """Return the run with every hypervolume in its tables measured from its present point."""
    volumes = volumes_down_to(np.array(now.reference), now.front_volumes)
    whole = [{HYPERVOLUME: volume} for volume in volumes[:, 0]]
    each = [{HYPERVOLUME: volume} for volume in volumes[:, 1:].flat]
    return now.amended(whole, each)


def _first_reference(trade_offs: Sequence[TradeOffs]) -> Array:
    """Return a point just below the whole first generation."""
    worst = np.min([one.worst for one in trade_offs], axis=0)
    ranges = np.vstack([one.front for one in trade_offs]).max(axis=0) - worst
    reference: Array = worst - np.where(ranges > 0, _FIRST_MARGIN * ranges, 1)
    return reference
