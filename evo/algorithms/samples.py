"""A generation that is kept as a mean, and a place in a table of noise for each genome.

Each process makes the same table from a seed, as in Salimans et al. (2017). So memory and traffic
grow with the genes, and not with the population times the genes.
"""

import dataclasses
import functools
import threading
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import numpy as np

from games.core.contract import Array

_NOISE_STREAM = 7  # Each use of a run's seed has a number of its own.
_FEWEST_PLACES = 2**20
_PLACES_PER_GENE = 8
_making_table = threading.Lock()


def noise_table(seed: int, genes: int) -> Array:
    """Return draws from N(0, 1), of which any `genes` in a row are a direction."""
    with _making_table:
        return _noise_table(seed, genes)


@functools.lru_cache(maxsize=4)
def _noise_table(seed: int, genes: int) -> Array:
    rng = np.random.default_rng([seed, _NOISE_STREAM])
    table = rng.standard_normal(places_for(genes) + genes, np.float32)
    table.flags.writeable = False
    return table


def places_for(genes: int) -> int:
    """Return at how many places of its table a direction may begin."""
    return max(_FEWEST_PLACES, _PLACES_PER_GENE * genes)


@dataclasses.dataclass(frozen=True, eq=False)
class Samples:
    """Stands in for an array (pop, genes). Indexing it works out the genomes that are asked for."""

    mean: Array
    """float32 (genes,)."""
    seed: Array
    """That of the table, as a uint64."""
    places: Array
    """(pop,): where each genome's direction begins in the table."""
    sizes: Array
    """float32 (pop,): what its direction is multiplied by."""

    ndim = 2

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Return the samples that `vars` has described. Raise ValueError if they are not sound."""
        samples = cls(**{field.name: arrays[field.name] for field in dataclasses.fields(cls)})
        places, most = samples.places, places_for(len(samples.mean))
        if places.shape != samples.sizes.shape or not ((places >= 0) & (places < most)).all():
            raise ValueError("its samples do not fit their table")
        return samples

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.places), len(self.mean)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Array:
        """Return some genomes, picked as rows of an array are."""
        numbers = np.arange(len(self))[index]
        genomes = np.empty((numbers.size, len(self.mean)), np.float32)
        for genome, number in zip(genomes, numbers.flat, strict=True):
            np.multiply(self.direction(number), self.sizes[number], out=genome)
            genome += self.mean
        return genomes.reshape(*numbers.shape, self.shape[1])

    def direction(self, number: int) -> Array:
        """Return the noise (genes,) of one genome."""
        genes, place = len(self.mean), self.places[number]
        return noise_table(int(self.seed), genes)[place : place + genes]


Genomes: TypeAlias = Array | Samples
"""A generation in either form. `genomes[:]` is always an array."""
