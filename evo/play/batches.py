"""Cuts a generation's episodes into batches, so that the workers finish together."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from games.contract import Array

_BATCH_BYTES = 8 * 2**20
_MOST_ROUNDS, _MOST_PIECES = 6, 32


class Batch(NamedTuple):
    """An index into an array (genomes, seeds)."""

    genomes: Array
    seeds: slice


def cut(genomes: Array, seeds: int, workers: int, calls: float, fine: bool) -> Iterator[Batch]:
    """Yield batches that cover every episode once, about `calls` at most for each worker.

    Each round deals half of what is left, but for the last two, which deal four fifths and the
    rest. With calls to spare, the first batches are kept small too, since any of them may hold the
    longest episodes. Genomes are dealt in shuffled order, as the fit ones come first and play
    longest. `fine` keeps every batch to a hundredth of the whole.
    """
    order, total = np.random.default_rng(0).permutation(len(genomes)), len(genomes) * seeds
    rounds, pieces = int(max(min(calls, _MOST_ROUNDS), 1)), max(min(calls / 2, _MOST_PIECES), 1)
    largest = min(
        math.ceil(total / max(workers * pieces, 100 * fine)),
        seeds * max(_BATCH_BYTES // max(genomes[:1].nbytes, 1), 1),
    )
    dealt = 0
    while dealt < total:
        size = math.ceil((total - dealt) * {1: 1.0, 2: 0.8}.get(rounds, 0.5) / workers)
        rounds = max(rounds - (size <= largest), 1)
        for _ in range(workers):
            if dealt == total:
                return
            (genome, seed), wanted = divmod(dealt, seeds), min(size, largest)
            if seed == 0 and wanted >= seeds:
                whole = wanted / seeds
                count = math.ceil(whole) if whole > 8 else int(whole)
                batch = Batch(order[genome : genome + count], slice(0, seeds))
            else:
                batch = Batch(order[genome : genome + 1], slice(seed, min(seed + wanted, seeds)))
            dealt += len(batch.genomes) * (batch.seeds.stop - batch.seeds.start)
            yield batch
