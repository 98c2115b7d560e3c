"""The episodes that wait. The threads of a process take them inside compiled code.

A thread claims some seeds of one genome at a time, and builds that genome from its recipe.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.algorithms.recipes.breeding import Breeding
from evo.algorithms.recipes.recipe import Recipe
from evo.rollout.compiled_step import Batch
from games.core.contract import Array
from games.jit.atomic import count_up
from games.jit.kernel import trusted_kernel

_CLAIMS_EACH = 8  # With about so many claims for each taker, all finish close together.
_ALL_TAKEN = 2**62


class Queue(NamedTuple):
    """Every genome is to play every seed."""

    genomes: Breeding
    seeds: int
    share: int
    """How many episodes there are for each thread."""
    counters: Array
    """int64: the first counts the claims so far. Any others are for further passes."""

    @classmethod
    def of(cls, genomes: Recipe, seeds: int, threads: int, passes: int = 1) -> "Queue":
        """Return a queue from which nothing has been taken."""
        share = -(-len(genomes) * seeds // threads)
        return cls(genomes.breeding, seeds, share, np.zeros(passes, np.int64))

    def clear(self) -> None:
        """Let nothing more be taken."""
        self.counters[:] = _ALL_TAKEN


Loop = Callable[[Batch, Queue], None]
"""Plays episodes until none waits. It has buffers of its own, so one thread at a time calls it."""


@trusted_kernel
def claim_size(queue: Queue, takers: int, least: int) -> int:
    """Return how many episodes to claim at a time, for a loop with so many takers in a thread."""
    return max(queue.share // (takers * _CLAIMS_EACH), min(least, queue.share), 1)


@trusted_kernel
def claim(queue: Queue, size: int) -> tuple[int, int, int]:
    """Take up to `size` episodes of one genome. All who take from a queue must give the same size.

    Return the genome, and the start and the stop of its seeds. The two are equal if none waits.
    """
    return claim_numbered(count_up(queue.counters), len(queue.genomes.members), queue.seeds, size)


@trusted_kernel
def claim_numbered(number: int, genomes: int, seeds: int, size: int) -> tuple[int, int, int]:
    """Return what `claim` gives when so many claims have been made before."""
    parts = max((seeds + size - 1) // size, 1)
    genome, part = divmod(number, parts)
    if genome >= genomes:
        return -1, 0, 0
    return genome, part * seeds // parts, (part + 1) * seeds // parts
