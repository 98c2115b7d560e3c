"""Cuts a generation's episodes into batches, so that the workers finish together.

Episodes are numbered as they are dealt: genome by genome, and within a genome by seed. A batch is a
range of those numbers. It is either whole genomes, or some seeds of one.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evo.algorithms.recipes.recipe import Genomes
from evo.policies.base import Individual
from evo.rollout.sums import Sums
from games.core.contract import Array

MOST_BATCHES = 32
"""More batches than this for each core would not help the balance."""

_CALL_SHARE = 0.04  # The share of the time that may go to sending batches.
_CALLS_IN_FLIGHT = 8  # About how many calls can be sent while one of them is on its way.
_MOST_ROUNDS = 6
_SHARE_OF_ROUND = {1: 1.0, 2: 0.8}  # By the rounds that are left. Any earlier one deals half.
_FEW_GENOMES = 8  # A batch of more is rounded up to whole genomes, and one of fewer down.


class Episodes(NamedTuple):
    """What all batches of a job share: every genome is to play every seed."""

    genomes: Genomes
    """A node may be sent them `Abridged`, and then completes them first."""
    seeds: Array
    opponents: Sequence[Individual] = ()
    """Opponents of the player's own kind, beside those that it has."""
    statistics: Array | None = None
    """In place of the player's own."""
    run: str = ""
    """The name under which a node keeps the survivors."""
    block: int | None = 1
    """So many genomes in a row are dealt together. With None, all keep their order."""
    wants_sums: bool = False
    """Whether a batch, which then has whole blocks, is to give sums in place of its measures."""

    @property
    def numbers(self) -> range:
        """The numbers of all its episodes."""
        return range(len(self.genomes) * len(self.seeds))

    @property
    def order(self) -> Array:
        """The genomes' indices as they are dealt."""
        count = len(self.genomes)
        return np.arange(count) if self.block is None else dealing_order(count, self.block)

    def by_genome(self, dealt: list[Array]) -> Array:
        """Return the results (episodes, ...) of all its batches as (genomes, seeds, ...)."""
        rows = dealt[0] if len(dealt) == 1 else np.concatenate(dealt)
        rows = rows.reshape(len(self.genomes), len(self.seeds), *rows.shape[1:])
        if self.block is None:
            return rows
        result = np.empty_like(rows)
        result[self.order] = rows
        return result


class Played(NamedTuple):
    """The results of a batch, as its episodes were dealt."""

    measures: Array | Sums
    """(episodes, measures), unless sums were wanted."""
    values: Array | None
    """The fitness of each episode, if the workers were asked for it."""
    steps: int
    skipped_steps: int
    warning: str = ""


@functools.lru_cache(maxsize=16)
def dealing_order(genomes: int, block: int = 1) -> Array:
    """Return the genomes' indices as they are dealt: shuffled, for the fit ones play longest.

    A block of genomes stays together, and one that is not full comes last.
    """
    order = np.arange(genomes)
    blocks = order[: genomes - genomes % block].reshape(-1, block)
    blocks[:] = np.random.default_rng(0).permutation(blocks)
    order.flags.writeable = False
    return order


def affordable_calls(seconds: float, takers: int, call_seconds: float) -> float:
    """Return how many calls each of so many takers can be sent in `seconds` at little cost."""
    if takers == 1:
        return 1
    return seconds * _CALL_SHARE / (call_seconds * max(takers / _CALLS_IN_FLIGHT, 1))


def cut(episodes: range, seeds: int, cores: int, calls: float, largest: int) -> Iterator[range]:
    """Yield batches that cover `episodes` in order, about `calls` at most for each core.

    Each round deals half of what is left, but for the last two, which deal four fifths and the
    rest. With calls to spare, the first batches are kept small too, since any of them may hold the
    longest episodes. No batch has much more than `largest` episodes.
    """
    rounds = int(max(min(calls, _MOST_ROUNDS), 1))
    batches = cores * max(min(calls / 2, MOST_BATCHES), 1)
    largest = min(largest, math.ceil(len(episodes) / batches))
    rest = episodes
    while rest:
        size = math.ceil(len(rest) * _SHARE_OF_ROUND.get(rounds, 0.5) / cores)
        if size <= largest and rounds > 1:
            rounds -= 1
        for _ in range(cores):
            if not rest:
                return
            batch = _first_batch(rest, seeds, wanted=min(size, largest))
            rest = rest[len(batch) :]
            yield batch


def cut_between_blocks(episodes: range, block: int, cores: int, calls: float) -> Iterator[range]:
    """As `cut`, but never within a block of so many episodes."""
    count = math.ceil(len(episodes) / block)
    for blocks in cut(range(count), 1, cores, calls, count):
        yield episodes[blocks.start * block : blocks.stop * block]


def joined(batches: list[range]) -> range:
    """Return the episodes of batches that follow one another."""
    return range(batches[0].start, batches[-1].stop)


def rectangles(batch: range, seeds: int) -> Iterator[tuple[slice, slice]]:
    """Yield a batch as places in the dealing order of the genomes, each with places in the seeds.

    Joined batches may have a part of a genome at either end.
    """
    while batch:
        genome, seed = divmod(batch.start, seeds)
        size = len(_first_batch(batch, seeds, len(batch)))
        count = math.ceil(size / seeds)
        yield slice(genome, genome + count), slice(seed, seed + size // count)
        batch = batch[size:]


def _first_batch(episodes: range, seeds: int, wanted: int) -> range:
    """Return about `wanted` episodes from the start: whole genomes, or a part of one."""
    seed = episodes.start % seeds
    if seed > 0 or min(wanted, len(episodes)) < seeds:
        return episodes[: min(wanted, seeds - seed)]
    whole = wanted / seeds
    count = math.ceil(whole) if whole > _FEW_GENOMES else int(whole)
    return episodes[: min(count, len(episodes) // seeds) * seeds]
