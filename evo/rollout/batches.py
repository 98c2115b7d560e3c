"""Cuts a generation's episodes into batches, so that the workers finish together."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from games.contract import Array

_BATCH_BYTES = 8 * 2**20
_MOST_ROUNDS = 6
_MOST_PIECES = 32
_FINE_PIECES = 100
_SHARE_OF_ROUND = {1: 1.0, 2: 0.8}  # By the rounds that are left. Any earlier one deals half.
_FEW_GENOMES = 8  # A batch of more is rounded up to whole genomes, and one of fewer down.


class Cut(NamedTuple):
    """The episodes of one batch, as an index into an array (genomes, seeds)."""

    genomes: Array
    seeds: slice


def cut(genomes: Array, seeds: int, workers: int, calls: float, fine: bool) -> Iterator[Cut]:
    """Yield cuts that cover every episode once, about `calls` at most for each worker.

    Each round deals half of what is left, but for the last two, which deal four fifths and the
    rest. With calls to spare, the first batches are kept small too, since any of them may hold the
    longest episodes. Genomes are dealt in shuffled order, as the fit ones come first and play
    longest. `fine` keeps every batch to a hundredth of the whole.
    """
    order = np.random.default_rng(0).permutation(len(genomes))
    total = len(genomes) * seeds
    rounds = int(max(min(calls, _MOST_ROUNDS), 1))
    largest = _largest_batch(genomes, seeds, workers, calls, fine)
    dealt = 0
    while dealt < total:
        size = math.ceil((total - dealt) * _SHARE_OF_ROUND.get(rounds, 0.5) / workers)
        if size <= largest and rounds > 1:
            rounds -= 1
        for _ in range(workers):
            if dealt == total:
                return
            batch = _next_cut(order, seeds, dealt, wanted=min(size, largest))
            dealt += len(batch.genomes) * (batch.seeds.stop - batch.seeds.start)
            yield batch


def _largest_batch(genomes: Array, seeds: int, workers: int, calls: float, fine: bool) -> int:
    """Return the most episodes that one batch may have."""
    pieces = workers * max(min(calls / 2, _MOST_PIECES), 1)
    if fine:
        pieces = max(pieces, _FINE_PIECES)
    most_genomes = max(_BATCH_BYTES // max(genomes[:1].nbytes, 1), 1)
    return min(math.ceil(len(genomes) * seeds / pieces), most_genomes * seeds)


def _next_cut(order: Array, seeds: int, dealt: int, wanted: int) -> Cut:
    """Return about `wanted` episodes after the first `dealt`: whole genomes, or a part of one."""
    genome, seed = divmod(dealt, seeds)
    if seed > 0 or wanted < seeds:
        return Cut(order[genome : genome + 1], slice(seed, min(seed + wanted, seeds)))
    whole = wanted / seeds
    count = math.ceil(whole) if whole > _FEW_GENOMES else int(whole)
    return Cut(order[genome : genome + count], slice(0, seeds))
