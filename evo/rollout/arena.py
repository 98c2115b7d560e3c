"""Plays one player's genomes: on the workers of a backend, or on the cores of one worker."""

import math
import time
from collections.abc import Callable
from typing import Protocol

import numpy as np

from evo.backends.order import MOST_LOSSES, UNKNOWN_SECONDS, DeadlyPieceError, Request
from evo.backends.scheduler import Backend
from evo.backends.task import TaskError, Workplace
from evo.policies.base import Player
from evo.rollout.batches import MOST_PIECES, affordable_calls, cut, joined
from evo.rollout.faults import PlayError
from evo.rollout.play_task import Episodes, Played, PlayTask
from evo.rollout.samples import Genomes
from evo.rollout.trial import try_out
from games.contract import Array, FitnessFunction

_SEEDS_SHOWN = 8
_FINE_PIECES = 100

OnBatch = Callable[[range, Array], None]
"""Is given the numbers of the episodes that have ended, and their measures (episodes, measures)."""


class Playing(Protocol):
    """Episodes that have been asked for."""

    def result(self) -> Played:
        """Wait for them all."""

    def cancel(self) -> None:
        """Begin no more of them."""


class Venue(Protocol):
    """Where a run's episodes are played."""

    def start(self, genomes: Genomes, seeds: Array, twins: Array | None = None) -> Playing:
        """Have each genome (genomes, genes) play each seed, while the caller goes on.

        `twins` are as for `Rollout.play`.
        """

    def for_player(self, player: Player) -> "Venue":
        """Return a venue on the same workers for another player."""


class Arena:
    """A player on a backend. Making one first tries out any new kernels of the user's.

    With a `scorer`, the workers also work out the fitness of each episode.
    """

    def __init__(
        self, backend: Backend, player: Player, scorer: FitnessFunction | None = None
    ) -> None:
        try_out(player)
        self.backend = backend
        self.player = player
        self.task = PlayTask(player, scorer)
        self.core_seconds: dict[tuple[int, int], float] = {}
        """How much work the last call was, by its numbers of genomes and seeds."""

    def prepare(self) -> None:
        """Have every worker compile the player or load it, so that the first call is quick."""
        try:
            self.backend.prepare(self.task)
        except DeadlyPieceError as error:
            raise deadly("as they loaded the game", error) from None

    def for_player(self, player: Player) -> "Arena":
        """As `Venue.for_player`. The two take about as long, which helps to cut up the work."""
        arena = Arena(self.backend, player, self.task.scorer)
        arena.core_seconds = self.core_seconds
        return arena

    def steps_under_way(self) -> int:
        """Return the steps so far of the episodes that are being played in this process."""
        return self.task.rollout.steps_under_way()

    def start(
        self, genomes: Genomes, seeds: Array, twins: Array | None = None, fine: bool = False
    ) -> "_OnBackend":
        """As `Venue.start`. With `fine`, no batch is more than a hundredth of the whole."""
        cores = self.backend.cores()
        shape = (len(genomes), len(seeds))
        work = Episodes.of(
            genomes, seeds, self.core_seconds.get(shape, UNKNOWN_SECONDS * cores), twins
        )
        return _OnBackend(self, work, self._request(work, cores, fine))

    def play(
        self,
        genomes: Genomes,
        seeds: Array,
        progress: Callable[[int], None] | None = None,
        on_batch: OnBatch | None = None,
    ) -> Array:
        """Play each genome (genomes, genes) on each seed. Return (genomes, seeds, measures).

        `progress` is told the number of episodes in each batch that ends, and 0 while none does.
        """
        playing = self.start(genomes, seeds, fine=progress is not None)
        return playing.result(progress, on_batch).measures

    def _request(self, work: Episodes, cores: int, fine: bool) -> Request:
        """Cut the work into pieces.

        A call for each core balances best, if the work is long enough to pay for so many. If not,
        a worker gets one call for all its cores, and shares that out among them by itself.
        """
        workers = self.backend.workers()
        total = len(work.numbers)
        seconds = work.core_seconds / cores
        calls = affordable_calls(seconds, cores, workers[0].call_seconds)
        is_joined = not fine and calls < min(MOST_PIECES, total / cores)
        if is_joined:
            takers = math.ceil(cores / max(worker.cores for worker in workers))
            calls = affordable_calls(seconds, takers, workers[0].call_seconds)
        largest = math.ceil(total / _FINE_PIECES) if fine else total
        pieces = list(cut(work.numbers, len(work.seeds), cores, calls, largest))
        return Request(self.task, pieces, work, seconds, join=joined if is_joined else None)


class _OnBackend:
    """Episodes that a backend's workers are playing."""

    def __init__(self, arena: Arena, work: Episodes, request: Request) -> None:
        self._arena = arena
        self._work = work
        self._order = arena.backend.start(request)

    def result(
        self, progress: Callable[[int], None] | None = None, on_batch: OnBatch | None = None
    ) -> Played:
        arena, work = self._arena, self._work
        measures = np.empty((len(work.numbers), arena.player.measures))
        values = np.empty(len(work.numbers)) if arena.task.scorer else None
        on_wait = (lambda: progress(0)) if progress else None
        try:
            for batch, played in self._order.results(on_wait):
                measures[batch.start : batch.stop] = played.measures
                if values is not None:
                    values[batch.start : batch.stop] = played.values
                if on_batch:
                    on_batch(batch, played.measures)
                if progress:
                    progress(len(batch))
        except DeadlyPieceError as error:
            raise _deadly_batch(work, error) from None
        finally:
            self.cancel()
        arena.core_seconds[len(work.genomes), len(work.seeds)] = self._order.core_seconds
        return work.in_order(Played(measures, values))

    def cancel(self) -> None:
        self._order.cancel()


class ArenaOnWorker:
    """A player on the cores of the piece that is being done here."""

    def __init__(self, task: PlayTask, place: Workplace, is_passing: bool = False) -> None:
        """A task that `is_passing` is not known to the worker, and so must rest after each use."""
        self._task = task
        self._is_passing = is_passing
        self._place = place
        self._core_seconds: dict[tuple[int, int], float] = {}

    def start(self, genomes: Genomes, seeds: Array, twins: Array | None = None) -> Playing:
        """As `Venue.start`, but the episodes are only played when their result is asked for."""
        return _Deferred(lambda: self._play(genomes, seeds, twins))

    def for_player(self, player: Player) -> "ArenaOnWorker":
        """As `Venue.for_player`."""
        task = PlayTask(player, self._task.scorer)
        task.rollout.stopped = self._task.rollout.stopped
        return ArenaOnWorker(task, self._place, is_passing=True)

    def _play(self, genomes: Genomes, seeds: Array, twins: Array | None) -> Played:
        if self._task.rollout.stopped.is_set():
            raise TaskError("The run has ended.")
        began = time.perf_counter()
        shape = (len(genomes), len(seeds))
        work = Episodes.of(genomes, seeds, self._core_seconds.get(shape, self._place.cores), twins)
        try:
            dealt = self._task.run(work.numbers, self._place._replace(shared=work))
        finally:
            if self._is_passing:
                self._task.rest()
        self._core_seconds[shape] = (time.perf_counter() - began) * self._place.cores
        return work.in_order(dealt)


class _Deferred:
    def __init__(self, play: Callable[[], Played]) -> None:
        self._play = play

    def result(self) -> Played:
        return self._play()

    def cancel(self) -> None:
        pass


def deadly(when: str, cause: DeadlyPieceError, genome: Array | None = None) -> PlayError:
    """Return the error for work that has ended the process of every worker that was given it."""
    problem = (
        f"{MOST_LOSSES} workers died {when}: {cause}. "
        "The game may crash its process, or run out of memory. Try backend=local."
    )
    return PlayError(problem, frames=[], genome=genome, seed=None)


def _deadly_batch(work: Episodes, error: DeadlyPieceError) -> PlayError:
    batch: range | None = error.piece
    if batch is None:
        return deadly("as they loaded the game", error)
    seed_count = len(work.seeds)
    seeds = dict.fromkeys(str(work.seeds[number % seed_count]) for number in batch[:_SEEDS_SHOWN])
    first, last = batch[0] // seed_count, batch[-1] // seed_count
    genome = work.genomes[work.order[first]] if first == last else None
    return deadly(f"on one batch, with seeds {', '.join(seeds)}", error, genome)
