"""The bases of the algorithms that sample around a mean."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import Algorithm
from evo.algorithms.samples import Genomes, Samples, places_for
from games.core.contract import Array
from games.core.settings import setting

_FIRST_MEAN_STREAM = 3  # Each use of a run's seed has a number of its own.
_MOST_GENES_SENT = 2**20  # Up to this, a generation is quicker to send than to work out.


class DistributionAlgorithm(Algorithm):
    """An algorithm that samples around a mean. The mean is its one candidate."""

    init_sigma: float = setting(0.3, low=0, high=1e6)

    read_only_at_start: ClassVar[tuple[str, ...]] = ("init_sigma",)

    def initial_state(self) -> dict[str, Array]:
        if self.start is not None:
            return {"mean": np.array(self.start, np.float64)}
        # The mean is random because, in a deep net of zeros, no weight has any effect by itself.
        rng = np.random.default_rng([self.seed, _FIRST_MEAN_STREAM])
        return {"mean": rng.normal(0, self.init_sigma, self.genes)}

    def candidates(self) -> Array:
        return self.state["mean"][None].astype(np.float32)


class MirroredAlgorithm(DistributionAlgorithm):
    """What ES and ARS share: steps from a table of noise, each tried in both directions."""

    sigma: float

    def ask_compactly(self) -> Genomes:
        is_large = self.pop * self.genes > _MOST_GENES_SENT
        if not (is_large and self.is_unaltered() and self.sends_seeds(self.settings)):
            return self.ask()
        if self._asked is None:
            self._asked = self.sample(self.asking_rng())
        asked: Genomes = self._asked
        return asked

    def sample(self, rng: Generator) -> Samples:
        """Return the mean plus each step, then the mean minus each, then in an odd pop the mean."""
        pairs, odd = divmod(self.pop, 2)
        places = rng.integers(places_for(self.genes), size=pairs)
        return Samples(
            mean=self.state["mean"].astype(np.float32),
            seed=np.array(self.seed % 2**64, np.uint64),
            places=np.concatenate([places, places, np.zeros(odd, places.dtype)]),
            sizes=np.repeat(
                np.array([self.sigma, -self.sigma, 0], np.float32), [pairs, pairs, odd]
            ),
        )

    def weighted_directions(self, genomes: Array, weights: Array) -> Array:
        """Return the sum (genes,) of the pairs' directions, each times its weight (pairs,).

        They are added one by one, which takes no memory, and rounds the same with any threads.
        """
        if not self.is_unaltered():  # A subclass may have proposed other genomes.
            plus, minus = np.split(genomes[: 2 * len(weights)], 2)
            total: Array = weights @ (plus - minus) / (2 * self.sigma)
            return total
        samples = self.sample(self.asking_rng())
        total = np.zeros(self.genes, np.float32)
        for pair in np.flatnonzero(weights).tolist():
            total += np.float32(weights[pair]) * samples.direction(pair)
        return total.astype(np.float64)
