"""A net on an observer with `scale=running`. It gathers statistics of all that it sees."""

import dataclasses
from typing import Any

import numpy as np

from evo.nets.standardised import Standardised
from evo.policies.base import Head
from evo.policies.direct import DirectPlayer
from games.contract import Array
from games.settings import Configurable


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ScaledPlayer(DirectPlayer):
    """It is only played from Python, where a head has one episode at a time."""

    net: Standardised

    @property
    def measures(self) -> int:
        return self.game.measures + 2 * self.net.inputs

    def parts(self) -> dict[str, Configurable]:
        return super().parts() | {"net": self.net.inner}

    def first_scale(self) -> Array:
        return self.net.first_scale()

    def hand_in(self, head: Head, out: Array) -> None:
        work: Any = head.net
        out[:] = work.settings.sums.ravel()
        work.settings.sums[:] = 0

    def scale_after(self, scale: Array, measures: Array) -> Array:
        # The episodes are in the order of their genomes and seeds, whoever has played them.
        totals = np.ascontiguousarray(measures).sum(axis=(0, 1))
        steps = totals[self.game.stats.index("steps")]
        return self.net.scale_after(scale, steps, totals[self.game.measures :])
