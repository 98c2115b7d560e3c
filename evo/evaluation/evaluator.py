"""Cuts a request's episodes into batches, has a backend play them, and gathers their stats."""

import copy
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, Protocol, Self

import numpy as np

from evo.backends.job import MOST_LOSSES, UNKNOWN_SECONDS, DeadlyBatchError, Job
from evo.evaluation.request import Pending, Request, Result
from evo.policies.base import Player
from evo.rollout import batches
from evo.rollout.batches import Episodes
from evo.rollout.faults import PlayError
from evo.rollout.rollout import Rollout
from evo.rollout.trial import try_out
from games.core.contract import Array, FitnessFunction

_SEEDS_SHOWN = 8
_PROGRESS_BATCHES = 100
_PLAYERS_KEPT = 8

OnBatch = Callable[[range, Array], None]
"""Is given the numbers of the episodes that have ended, and their measures (episodes, measures)."""


class Started(Protocol):
    """A job that a backend has taken."""

    core_seconds: float

    def results(self, on_wait: Callable[[], None] | None = None) -> Iterator[tuple[Any, Any]]:
        """Yield each batch with its result, as it ends."""

    def cancel(self) -> None:
        """Have no further batch begun."""


class Workers(Protocol):
    """What an evaluator needs of a `Backend`, or of an `InlineBackend`."""

    @property
    def call_seconds(self) -> float: ...

    def cores(self) -> int: ...

    def widest_worker(self) -> int: ...

    def start(self, job: Job) -> Started: ...


class Evaluator:
    """Plays requests on a backend. The results do not depend on its workers.

    Args:
        backend: Where episodes are played.
        scorer: A fitness function that looks at each episode alone. The workers then apply it.
        tries_out: Whether a user's kernels are first compiled one by one, for clear errors.
    """

    def __init__(
        self, backend: Workers, scorer: FitnessFunction | None = None, tries_out: bool = True
    ) -> None:
        @functools.lru_cache(_PLAYERS_KEPT)
        def rollout_of(player: Player) -> Rollout:
            if tries_out:
                try_out(player)
            return Rollout(player, scorer)

        self._backend = backend
        self.rollout_of = rollout_of
        """Returns the task that plays a player. Workers keep what they have prepared for it."""
        self._core_seconds: dict[tuple[int, int], float] = {}
        """How much work the last request was, by its numbers of genomes and seeds."""

    def on(self, backend: Workers) -> Self:
        """Return it on another backend, with its tasks and its timings."""
        moved = copy.copy(self)
        moved._backend = backend
        return moved

    def prepare(self, player: Player) -> None:
        """Have every worker compile a player or load it, so that the first request is quick."""
        try:
            list(self._backend.start(Job(self.rollout_of(player), batches=())).results())
        except DeadlyBatchError as error:
            raise workers_died("as they loaded the game", error) from None

    def evaluate(self, request: Request, progress: Callable[[int], None] | None = None) -> Result:
        """Play a request, and wait for its result."""
        return self.submit(request, progress).result()

    def submit(
        self,
        request: Request,
        progress: Callable[[int], None] | None = None,
        on_batch: OnBatch | None = None,
    ) -> Pending[Result]:
        """Start the episodes of a request.

        `progress` is told the number of episodes in each batch that ends, and 0 while none does.
        """
        shape = (len(request.genomes), len(request.seeds))
        expected = self._core_seconds.get(shape, UNKNOWN_SECONDS * self._backend.cores())
        work = Episodes(
            request.genomes, request.seeds, expected, request.opponents, request.statistics
        )
        job = self._backend.start(self._job(request.player, work, is_watched=bool(progress)))

        def gather() -> Result:
            measures = np.empty((len(work.numbers), request.player.measures))
            values = None
            try:
                for batch, played in job.results((lambda: progress(0)) if progress else None):
                    measures[batch.start : batch.stop] = played.measures
                    if played.values is not None:
                        values = np.empty(len(work.numbers)) if values is None else values
                        values[batch.start : batch.stop] = played.values
                    if on_batch:
                        on_batch(batch, played.measures)
                    if progress:
                        progress(len(batch))
            except DeadlyBatchError as error:
                raise _deadly_batch(work, error) from None
            finally:
                job.cancel()
            self._core_seconds[shape] = job.core_seconds
            return Result(
                request,
                measures=work.by_genome(measures),
                steps=int(measures[:, request.player.game.stats.index("steps")].sum()),
                skipped_steps=request.player.skipped_steps(measures),
                values=None if values is None else work.by_genome(values),
                cells=request.cells,
            )

        return Pending(gather, job.cancel)

    def _job(self, player: Player, work: Episodes, is_watched: bool) -> Job:
        """Cut the work into batches. If it `is_watched`, none is over a hundredth of the whole.

        A call for each core balances best, if the work is long enough to pay for so many. If not,
        a worker gets one call for all its cores, and shares that out among them by itself.
        """
        backend, total = self._backend, len(work.numbers)
        cores = backend.cores()
        seconds = work.core_seconds / cores
        calls = batches.affordable_calls(seconds, cores, backend.call_seconds)
        is_joined = not is_watched and calls < min(batches.MOST_BATCHES, total / cores)
        if is_joined:
            takers = math.ceil(cores / backend.widest_worker())
            calls = batches.affordable_calls(seconds, takers, backend.call_seconds)
        largest = math.ceil(total / _PROGRESS_BATCHES) if is_watched else total
        cut = list(batches.cut(work.numbers, len(work.seeds), cores, calls, largest))
        join = batches.joined if is_joined else None
        return Job(self.rollout_of(player), cut, work, seconds, join=join)


def workers_died(when: str, cause: DeadlyBatchError, genome: Array | None = None) -> PlayError:
    """Return the error for work that has ended the process of every worker that was given it."""
    problem = (
        f"{MOST_LOSSES} workers died {when}: {cause}. "
        "The game may crash its process, or run out of memory. Try backend=local."
    )
    return PlayError(problem, frames=[], genome=genome, seed=None)


def _deadly_batch(work: Episodes, error: DeadlyBatchError) -> PlayError:
    batch: range | None = error.batch
    if batch is None:
        return workers_died("as they loaded the game", error)
    seed_count = len(work.seeds)
    seeds = dict.fromkeys(str(work.seeds[number % seed_count]) for number in batch[:_SEEDS_SHOWN])
    first, last = batch[0] // seed_count, batch[-1] // seed_count
    genome = work.genomes[batches.dealing_order(len(work.genomes))[first]]
    when = f"on one batch, with seeds {', '.join(seeds)}"
    failure = workers_died(when, error, genome if first == last else None)
    failure.statistics = work.statistics
    return failure
