"""The task of playing and scoring episodes, as a worker runs it."""

from typing import NamedTuple

import numpy as np

from evo.backends.task import THREAD_CALL_SECONDS, Workplace
from evo.policies.base import Player
from evo.rollout.batches import affordable_calls, cut, dealing_order, genomes_and_seeds
from evo.rollout.faults import GuardedRollout
from evo.rollout.rollout import Rollout
from evo.rollout.samples import Genomes
from evo.rollout.stats import StatTable
from games.contract import Array, FitnessFunction

_COMPILE_SECONDS = 120
_GENE_BYTES = 4
_BATCH_BYTES = 8 * 2**20  # A batch's genomes are copied, and this keeps the copy small.


class Played(NamedTuple):
    """The results of episodes."""

    measures: Array
    """(genomes, seeds, measures), or as they are dealt (episodes, measures)."""
    values: Array | None
    """The fitness of each episode, if the workers were asked for it."""


class Episodes(NamedTuple):
    """Work to do: every genome on every seed."""

    genomes: Genomes
    """(genomes, genes)."""
    seeds: Array
    order: Array
    """The genomes' indices as they are dealt."""
    core_seconds: float
    """How long one core is expected to take for all of it."""
    twins: Array | None = None
    """In self-play, the genomes (any, genes) that are opponents."""

    @classmethod
    def of(
        cls, genomes: Genomes, seeds: Array, core_seconds: float, twins: Array | None = None
    ) -> "Episodes":
        """Return the work, with its dealing order."""
        return cls(genomes, seeds, dealing_order(len(genomes)), core_seconds, twins)

    @property
    def numbers(self) -> range:
        """The numbers of all its episodes."""
        return range(len(self.genomes) * len(self.seeds))

    def in_order(self, dealt: Played) -> Played:
        """Return the results of all its episodes, by genome and seed."""
        values = None if dealt.values is None else self._by_genome(dealt.values)
        return Played(self._by_genome(dealt.measures), values)

    def _by_genome(self, dealt: Array) -> Array:
        result = np.empty((len(self.genomes), len(self.seeds), *dealt.shape[1:]))
        result[self.order] = dealt.reshape(result.shape)
        return result


class PlayTask:
    """Its pieces are ranges of episodes, and what they share is an `Episodes`.

    Args:
        player: What plays.
        scorer: A fitness function that looks at each episode alone, to be worked out here.
    """

    def __init__(self, player: Player, scorer: FitnessFunction | None = None) -> None:
        self.rollout = Rollout(player)
        self.scorer = scorer
        self._guarded = GuardedRollout(self.rollout)

    def prepare(self, timeout: float) -> str:
        """Build the tables, and compile all that episodes call. Return a warning, or "".

        Playing no episodes compiles a loop, or loads it. The loop in Python needs a rehearsal.
        """
        no_genomes = np.zeros((0, self.rollout.player.genes))
        self._guarded.play(no_genomes, np.zeros(0), timeout + _COMPILE_SECONDS)
        return self._guarded.rehearse(timeout)

    def run(self, piece: range, place: Workplace) -> Played:
        """Return the results of the episodes, as they are dealt. They use all the place's cores."""
        work: Episodes = place.shared
        game = self.rollout.player.game
        measures = np.empty((len(piece), self.rollout.player.measures))

        def play(batch: range) -> None:
            genomes, seeds = genomes_and_seeds(batch, len(work.seeds))
            result = self._guarded.play(
                work.genomes[work.order[genomes]], work.seeds[seeds], place.timeout, work.twins
            )
            first = batch.start - piece.start
            measures[first : first + len(batch)] = result.reshape(len(batch), -1)

        place.do_each(play, _batches(piece, work, place.cores))
        if self.scorer is None:
            return Played(measures, None)
        # numpy takes short cuts for a single number, which can round differently. So it gets two.
        rows = measures if len(piece) > 1 else np.repeat(measures, 2, axis=0)
        values = self.scorer(StatTable(game.stats, rows[None]))
        return Played(measures, values[0, : len(piece)])

    def rest(self) -> None:
        """Close the game's state. A later piece makes another."""
        self._guarded.rest()

    def close(self) -> None:
        """Stop the episodes that are played from Python, and close the game's state."""
        self.rollout.stopped.set()
        self.rest()


def _batches(piece: range, work: Episodes, cores: int) -> list[range]:
    """Cut a piece for the threads of one worker."""
    if not piece:
        return []
    seconds = work.core_seconds * len(piece) / len(work.numbers) / cores
    calls = affordable_calls(seconds, cores, THREAD_CALL_SECONDS)
    most_genomes = max(_BATCH_BYTES // max(_GENE_BYTES * work.genomes.shape[1], 1), 1)
    return list(cut(piece, len(work.seeds), cores, calls, most_genomes * len(work.seeds)))
