"""Cuts a request's episodes into batches, has a backend play them, and gathers their stats."""

import copy
import functools
import itertools
import logging
import math
import secrets
from collections.abc import Callable, Iterator
from typing import Any, Protocol, Self

import numpy as np

from evo.algorithms.recipes.nodes import abridged
from evo.algorithms.recipes.recipe import Recipe
from evo.backends.cores import usable_cores
from evo.backends.gpu import Device
from evo.backends.job import MOST_LOSSES, UNKNOWN_SECONDS, DeadlyBatchError, Job
from evo.backends.task import CALLS, THREAD_CALL_SECONDS
from evo.backends.threads import in_threads
from evo.evaluation.request import Pending, Request, Result
from evo.policies.base import Player
from evo.rollout import batches
from evo.rollout.batches import Episodes, Played
from evo.rollout.faults import PlayError
from evo.rollout.function import new_rollout
from evo.rollout.rollout import EpisodeFitness, Rollout
from evo.rollout.sums import BLOCK, Sums
from games.core.contract import Array

_SEEDS_SHOWN = 8
_PROGRESS_BATCHES = 100
_PLAYERS_KEPT = 72  # As many as a run may have variants of its game, and a few more.
_FEWEST = 4  # Fewer genomes or blocks than this for each core could not be dealt evenly.
_LONGEST_CALL_SECONDS = 2  # A call to a worker cannot be cancelled.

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

    @property
    def is_remote(self) -> bool: ...

    @property
    def device(self) -> Device: ...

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
        self, backend: Workers, scorer: EpisodeFitness | None = None, tries_out: bool = True
    ) -> None:
        @functools.lru_cache(_PLAYERS_KEPT)
        def rollout_of(player: Player) -> Rollout:
            return new_rollout(player, scorer, tries_out)

        self._backend = backend
        self._warned: set[str] = set()
        self._name = secrets.token_hex(8)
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
        work, job = self._job(request, expected, is_watched=bool(progress))
        started = self._backend.start(job)

        def gather() -> Result:
            by_start: dict[int, Played] = {}
            try:
                if isinstance(request.genomes, Recipe) and self._backend.is_remote:
                    request.genomes.parents.stored()  # The driver has time for its own copy now.
                for batch, played in started.results((lambda: progress(0)) if progress else None):
                    by_start[batch.start] = played
                    self._warn_once(played.warning)
                    if on_batch:
                        on_batch(batch, played.measures)
                    if progress:
                        progress(len(batch))
            except DeadlyBatchError as error:
                raise _deadly_batch(work, error) from None
            finally:
                started.cancel()
            self._core_seconds[shape] = started.core_seconds
            return _result_of(request, work, [by_start[start] for start in sorted(by_start)])

        return Pending(gather, started.cancel)

    def spread(self, function: Callable[[range], Array], count: int, seconds: float) -> Array:
        """Be the `Spread` of an algorithm. Work that would not pay for its calls is done here."""
        backend = self._backend
        is_here = backend.device == "gpu"  # The workers have no cores to spare, and this host has.
        cores = usable_cores() if is_here else backend.cores()
        call_seconds = THREAD_CALL_SECONDS if is_here else backend.call_seconds
        parts = int(min(math.sqrt(seconds / call_seconds), cores, count))
        if parts < 2:
            return function(range(count))
        ends = [count * part // parts for part in range(parts + 1)]
        calls = [functools.partial(function, range(*pair)) for pair in itertools.pairwise(ends)]
        results: dict[Any, Array] = {}
        if is_here:
            in_threads(parts, lambda part: results.update({calls[part]: calls[part]()}))
        else:
            results.update(backend.start(Job(CALLS, calls, seconds=seconds / parts)).results())
        return np.concatenate([results[call] for call in calls], axis=-1)

    def _job(self, request: Request, core_seconds: float, is_watched: bool) -> tuple[Episodes, Job]:
        """Cut a request into batches. If it `is_watched`, none is over a hundredth of the whole."""
        backend, player = self._backend, request.player
        genomes, seeds, cores = len(request.genomes), len(request.seeds), backend.cores()
        seconds = core_seconds / cores
        is_on_gpus = backend.device == "gpu"  # A GPU is busy only with all its share at once.
        is_joined = is_on_gpus or (not is_watched and self._joins_batches(genomes * seeds, seconds))
        takers = self._workers() if is_joined else cores
        calls = 1 if is_on_gpus else batches.affordable_calls(seconds, takers, backend.call_seconds)
        work = Episodes(
            request.genomes, request.seeds, request.opponents, request.statistics, self._name
        )

        if player.takes_whole_generations:
            work, cut = work._replace(block=None), iter([work.numbers])
        elif backend.is_remote and not request.needs_stats and genomes >= _FEWEST * BLOCK * cores:
            work = work._replace(block=BLOCK, wants_sums=True)
            cut = batches.cut_between_blocks(work.numbers, BLOCK * seeds, cores, calls)
        elif is_joined:  # No remainder must be left over for a call of its own.
            uncut = max(seeds, 1) if genomes >= _FEWEST * cores else 1
            cut = batches.cut_between_blocks(work.numbers, uncut, cores, calls)
        else:
            largest = math.ceil(genomes * seeds / (_PROGRESS_BATCHES if is_watched else 1))
            cut = batches.cut(work.numbers, seeds, cores, calls, largest)
        if is_joined and takers == 1:  # Its threads end together best if the fittest go first.
            work = work._replace(block=None)

        # Plain Python has a process for each core, and those share whole genomes in one store.
        recipe: Any = abridged(request.genomes) if player.is_compiled else None
        return work, Job(
            self.rollout_of(player),
            list(cut),
            work,
            seconds,
            join=batches.joined if is_joined else None,
            abridged=None if recipe is None else work._replace(genomes=recipe),
        )

    def _warn_once(self, warning: str) -> None:
        """Each worker and each rule of a schedule may give it, with figures of its own."""
        if warning and (gist := warning.partition(". ")[0]) not in self._warned:
            self._warned.add(gist)
            logging.getLogger("evo").warning(warning)

    def _workers(self) -> int:
        return math.ceil(self._backend.cores() / self._backend.widest_worker())

    def _joins_batches(self, episodes: int, seconds: float) -> bool:
        """Return whether a worker is to get one call for all its cores, and share that out itself.

        Work that is long enough to pay for a call for each core balances best that way.
        """
        if self._workers() == 1 and seconds < _LONGEST_CALL_SECONDS:
            return True
        cores = self._backend.cores()
        calls = batches.affordable_calls(seconds, cores, self._backend.call_seconds)
        return calls < min(batches.MOST_BATCHES, episodes / cores)


def _result_of(request: Request, work: Episodes, played: list[Played]) -> Result:
    """Put the batches together."""
    measures: list[Any] = [one.measures for one in played] or [
        np.zeros((0, request.player.measures))
    ]
    values = [one.values for one in played if one.values is not None]
    return Result(
        request,
        measured=Sums.joined(measures) if work.wants_sums else work.by_genome(measures),
        steps=sum(one.steps for one in played),
        skipped_steps=sum(one.skipped_steps for one in played),
        values=work.by_genome(values) if values else None,
        cells=request.cells,
    )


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
    genome = work.genomes[work.order[first]]
    when = f"on one batch, with seeds {', '.join(seeds)}"
    failure = workers_died(when, error, genome if first == last else None)
    failure.statistics = work.statistics
    return failure
