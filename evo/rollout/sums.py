"""What the history needs of a generation's stats. Workers can send it in place of those.

Sums round differently in another order. So they are always taken over the same blocks of genomes,
whoever has played them, and the blocks are added in the order of their size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evo.rollout.stats import StatTable
from games.core.contract import Array, Game

BLOCK = 16


class Sums(NamedTuple):
    """The stats and the traits of some genomes."""

    names: tuple[str, ...]
    by_block: Array
    """(names, blocks): for each block, the sum over its episodes. Each has its genome's traits."""
    best_score: float
    """The highest mean score of any genome."""

    @classmethod
    def of(cls, game: Game, measures: Array) -> "Sums":
        """Sum up the measures (genomes, episodes, measures) of whole blocks."""
        genomes, episodes, _ = measures.shape
        stats, starts = StatTable(game.stats, measures), np.arange(0, genomes, BLOCK)
        traits = game.traits(stats)
        rows = measures.reshape(genomes * episodes, -1)[:, : len(stats)]
        with np.errstate(over="ignore"):
            of_stats = np.add.reduceat(rows, episodes * starts).T
            of_traits = [
                np.add.reduceat(one, starts, dtype=float) * episodes for one in traits.values()
            ]
            best_score = float(stats["score"].mean(axis=1).max())
        return cls((*stats, *traits), np.vstack([of_stats, *of_traits]), best_score)

    @classmethod
    def joined(cls, parts: Sequence["Sums"]) -> "Sums":
        """Return those of several batches as one."""
        by_block = np.hstack([part.by_block for part in parts])
        return cls(parts[0].names, by_block, max(part.best_score for part in parts))

    def means(self, episodes: int) -> dict[str, float]:
        """Return the mean of each stat and trait over so many episodes in all."""
        with np.errstate(over="ignore", invalid="ignore"):
            totals = np.sort(np.ascontiguousarray(self.by_block)).sum(axis=1)
        return dict(zip(self.names, (totals / episodes).tolist(), strict=True))
