"""The past champions that self-play meets."""

from typing import NamedTuple

import numpy as np

from games.contract import Array


class Hall(NamedTuple):
    """The best candidate of each validation so far, or an even spread of those."""

    genomes: Array
    """(members, genes), the oldest first."""
    generations: Array
    """(members,)."""
    champion: Array
    """The run's champion as (1, genes), or (0, genes) before there is one."""

    @classmethod
    def empty(cls, genes: int) -> "Hall":
        """Return the hall of a new run."""
        nobody = np.zeros((0, genes), np.float32)
        return cls(nobody, np.zeros(0, np.int64), nobody)

    def spread(self, most: int) -> Array:
        """Return the genomes of at most so many members, evenly from the latest to the first."""
        count = min(most, len(self.genomes))
        members = np.linspace(len(self.genomes) - 1, 0, count).round().astype(int)
        genomes: Array = self.genomes[members[::-1]]
        return genomes

    def with_member(self, genome: Array, generation: int, size: int) -> "Hall":
        """Return the hall with a new member.

        Past `size`, one member is dropped: the one that leaves the smallest gap in time. So the
        first and the latest stay, and no part of the run is forgotten.
        """
        genomes = np.vstack([self.genomes, genome])
        generations = np.append(self.generations, generation)
        if len(generations) > size:
            leaving = 1 + np.argmin(generations[2:] - generations[:-2])
            genomes, generations = np.delete(genomes, leaving, 0), np.delete(generations, leaving)
        return self._replace(genomes=genomes, generations=generations)
