"""The part around the evaluator that keeps `observer.scale=running` up to date."""

import dataclasses

import numpy as np

from evo.evaluation.request import Evaluates, Pending, Request, Result
from games.core.contract import Array

SCALE = "scale"
"""Its key in the state."""


@dataclasses.dataclass(frozen=True)
class RunningScale:
    """Has a generation play under the scale of all the generations before it."""

    evaluator: Evaluates
    state: dict[str, Array]
    """It keeps the next generation's scale here."""
    first: Array
    """The scale of generation 0."""

    def submit(self, request: Request) -> Pending[Result]:
        """Start the episodes of a generation."""
        scale = self.state.get(SCALE, self.first)
        return self.evaluator.submit(request._replace(statistics=scale)).then(self._take_in)

    def _take_in(self, result: Result) -> Result:
        game = result.request.player.game
        # The episodes are in the order of their genomes and seeds, whoever has played them.
        totals = np.ascontiguousarray(result.measures).sum(axis=(0, 1))
        sums, rows = totals[game.measures : -1], totals[-1]
        self.state[SCALE] = scale_after(result.statistics, rows, sums)
        return result


def scale_after(scale: Array, rows: float, sums: Array) -> Array:
    """Return a scale with further rows of inputs taken in.

    Args:
        scale: Each input's mean, each input's deviation, and the rows that those are from.
        rows: How many are added.
        sums: Over those, the sum of each input's distance from its mean, and then of its square.
    """
    (mean, deviation), before = scale[:-1].astype(float).reshape(2, -1), float(scale[-1])
    total = before + rows
    if not rows:  # In a game of two, the player may never have been to move.
        return scale
    shift, mean_square = sums.reshape(2, -1) / total  # The earlier rows add 0 to the distances.
    variance = np.maximum(deviation**2 * before / total + mean_square - shift**2, 0)
    return np.concatenate([mean + shift, np.sqrt(variance), [total]], dtype="f4")
