"""What ES and ARS share: steps from a table of noise, each tried in both directions."""

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import DistributionAlgorithm
from evo.algorithms.samples import Samples, places_for
from games.core.contract import Array


def mirrored_samples(algorithm: DistributionAlgorithm, sigma: float, rng: Generator) -> Samples:
    """Return the mean plus each step, and then the mean minus each.

    In an odd population, the last genome is the mean itself.
    """
    pairs, odd = divmod(algorithm.pop, 2)
    places = rng.integers(places_for(algorithm.genes), size=pairs)
    return Samples(
        mean=algorithm.state["mean"].astype(np.float32),
        seed=np.array(algorithm.seed % 2**64, np.uint64),
        places=np.concatenate([places, places, np.zeros(odd, places.dtype)]),
        sizes=np.repeat(np.array([sigma, -sigma, 0], np.float32), [pairs, pairs, odd]),
    )


def weighted_directions(
    algorithm: DistributionAlgorithm, genomes: Array, sigma: float, weights: Array
) -> Array:
    """Return the sum (genes,) of the pairs' directions, each times its weight (pairs,).

    They are added one by one, which takes no memory, and rounds the same with any threads.
    """
    if not algorithm.is_unaltered():  # A subclass may have proposed other genomes.
        plus, minus = np.split(genomes[: 2 * len(weights)], 2)
        total: Array = weights @ (plus - minus) / (2 * sigma)
        return total
    samples = algorithm.sample(algorithm.asking_rng())
    total = np.zeros(algorithm.genes, np.float32)
    for pair in np.flatnonzero(weights).tolist():
        total += np.float32(weights[pair]) * samples.direction(pair)
    return total.astype(np.float64)
