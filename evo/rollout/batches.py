"""Cuts a generation's episodes into batches, so that the workers finish together.

Episodes are numbered as they are dealt: genome by genome, and within a genome by seed. A batch is a
range of those numbers. It is either whole genomes, or some seeds of one.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from evo.policies.base import Individual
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

    genomes: Any
    """An array (genomes, genes), or anything that gives rows of one when it is indexed."""
    seeds: Array
    core_seconds: float
    """How long one core is expected to take for all of it."""
    opponents: Sequence[Individual] = ()
    """Opponents of the player's own kind, beside those that it has."""
    statistics: Array | None = None
    """In place of the player's own."""

    @property
    def numbers(self) -> range:
        """The numbers of all its episodes."""
        return range(len(self.genomes) * len(self.seeds))

    def by_genome(self, dealt: Array) -> Array:
        """Return the results (episodes, ...) of all its episodes as (genomes, seeds, ...)."""
        result = np.empty((len(self.genomes), len(self.seeds), *dealt.shape[1:]))
        result[dealing_order(len(self.genomes))] = dealt.reshape(result.shape)
        return result


class Played(NamedTuple):
    """The results of a batch, as its episodes were dealt."""

    measures: Array
    """(episodes, measures)."""
    values: Array | None
    """The fitness of each episode, if the workers were asked for it."""


@functools.lru_cache(maxsize=16)
def dealing_order(genomes: int) -> Array:
    """Return the genomes' indices as they are dealt: shuffled, for the fit ones play longest."""
    order = np.random.default_rng(0).permutation(genomes)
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


def joined(batches: list[range]) -> range:
    """Return the episodes of batches that follow one another."""
    return range(batches[0].start, batches[-1].stop)


def genomes_and_seeds(batch: range, seeds: int) -> tuple[slice, slice]:
    """Return a batch's places in the dealing order of the genomes, and in the seeds."""
    genome, seed = divmod(batch.start, seeds)
    count = math.ceil(len(batch) / seeds)
    return slice(genome, genome + count), slice(seed, seed + len(batch) // count)


def _first_batch(episodes: range, seeds: int, wanted: int) -> range:
    """Return about `wanted` episodes from the start: whole genomes, or a part of one."""
    seed = episodes.start % seeds
    if seed > 0 or min(wanted, len(episodes)) < seeds:
        return episodes[: min(wanted, seeds - seed)]
    whole = wanted / seeds
    count = math.ceil(whole) if whole > _FEW_GENOMES else int(whole)
    return episodes[: min(count, len(episodes) // seeds) * seeds]
