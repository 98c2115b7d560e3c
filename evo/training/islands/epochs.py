"""A run whose populations breed on the workers: islands, and the jobs of a crowded sweep.

The driver hands each population to a worker for an epoch of generations, and all stop at the same
one. An epoch ends at a migration, or sooner if it would take more than a few seconds: so much is
all that a lost worker or Ctrl-C can cost. Where epochs end changes no result.
"""

import dataclasses
import logging
import math
import time
from collections.abc import Generator, Sequence

import numpy as np

from evo.backends.dispatcher import Backend
from evo.backends.job import UNKNOWN_SECONDS, DeadlyBatchError, Job
from evo.config.schema import Config
from evo.evaluation.evaluator import Evaluator, workers_died
from evo.rollout.faults import PlayError
from evo.store.checkpoint import Checkpoint, Population
from evo.training.islands.migration import arrivals
from evo.training.islands.task import Epoch, EpochResult, EpochTask, run_epoch
from evo.training.record import progress_of, scheduled_by, with_generations
from evo.training.report import Progress, Report

EPOCH_SECONDS = 4.0
"""How long a worker may take for one island's epoch."""
_ALL_ISLANDS_SECONDS = 15.0  # How long all may take together, where they wait for their turns.
_MOST_GROWTH = 10  # An epoch is at most so many times as long as the one that was timed before it.


def evolve_on_workers(
    config: Config, now: Checkpoint, evaluator: Evaluator, backend: Backend, is_watched: bool
) -> Generator[Checkpoint, None, None]:
    """Prepare the workers. Return a generator of the run after each epoch.

    If the run `is_watched`, each epoch is one generation. `evaluator` plays for any epoch that must
    be bred on the driver.
    """
    evaluator.rollout_of(config.player)  # That tries out a user's kernels, here on the driver.
    epochs = _Epochs(config, evaluator, backend, is_watched)
    epochs.prepare()
    return epochs.evolve(now)


class _Epochs:
    """Sends out epochs, and gathers them."""

    def __init__(
        self, config: Config, evaluator: Evaluator, backend: Backend, is_watched: bool
    ) -> None:
        self._config = config
        self._is_watched = is_watched
        self._evaluator = evaluator
        self._backend = backend
        self._task = EpochTask(config)
        self._job: Job | None = None
        self._worker_error: Exception | None = None
        """What has gone wrong on a worker, if the driver has not tried that epoch yet."""
        self._stays_on_driver = False
        self._pace: Progress | None = None
        """The last epoch: its length, and what one of its generations took."""
        self._slowest_seconds = UNKNOWN_SECONDS
        """What one of its generations took on the slowest island."""

    def prepare(self) -> None:
        """Have the workers load the run, so that the first epoch is quick."""
        try:
            self._backend.prepare(self._task)
        except Exception as error:
            self._take_back(error)
            for player in self._config.first_players:
                self._evaluator.prepare(player)

    def evolve(self, now: Checkpoint) -> Generator[Checkpoint, None, None]:
        """Go on until the budget is spent, and yield the run after each epoch.

        The next one is already under way by then, unless its schedule reads the history.
        """
        reached = progress_of(now)
        began = time.perf_counter() - reached.seconds
        epochs = self._begin(reached, now.populations, scheduled_by(self._config, now))
        try:
            while epochs:
                results = self._results(epochs)
                generations = _totals(reached, results, time.perf_counter() - began)
                if needed := self._within_limits(generations):
                    epochs = [one._replace(generations=needed) for one in epochs]
                    self._send(epochs)
                    continue
                self._note_pace(reached, generations[-1][0], results)
                reached = generations[-1][0]
                populations = [result.population for result in results]
                waits_for_row = self._config.waits_for_row
                if not waits_for_row:
                    epochs = self._begin(reached, populations, {})
                now = with_generations(self._config, now, generations, populations)
                yield now
                if waits_for_row:
                    epochs = self._begin(reached, populations, scheduled_by(self._config, now))
        finally:
            if self._job:
                self._job.cancel()

    def _begin(
        self, reached: Progress, populations: Sequence[Population], row: dict[str, float]
    ) -> list[Epoch]:
        """Send the next epoch of each population, unless the budget is spent."""
        if self._config.is_spent(reached):
            return []
        first = reached.generations
        generations = range(first, first + self._length(reached))
        migrants = arrivals(self._config, first, populations)
        epochs = [
            Epoch(
                island,
                generations,
                _packed(population, first),
                migrants[island],
                row,
                self._is_watched,
            )
            for island, population in enumerate(populations)
        ]
        self._send(epochs)
        return epochs

    def _length(self, reached: Progress) -> int:
        """Return how many generations the next epoch has. It ends at the nearest limit."""
        run, pace = self._config.run, self._pace
        if pace is None or self._is_watched or self._config.reads_history:
            return 1
        lengths = [
            EPOCH_SECONDS // self._slowest_seconds,
            _ALL_ISLANDS_SECONDS // pace.seconds,
            _MOST_GROWTH * pace.generations,
        ]
        if run.islands > 1:
            every = self._config.migrate.every
            lengths.append(every - reached.generations % every)
        if run.generations is not None:
            lengths.append(run.generations - reached.generations)
        # Generations grow longer, so these limits are approached by halves.
        if run.minutes is not None:
            lengths.append((run.minutes * 60 - reached.seconds) / pace.seconds / 2)
        if run.steps is not None:
            lengths.append((run.steps - reached.steps) / max(pace.steps, 1) / 2)
        if run.evaluations is not None:
            lengths.append((run.evaluations - reached.evaluations) / pace.evaluations / 2)
        return max(math.floor(min(lengths)), 1)

    def _note_pace(self, before: Progress, after: Progress, results: list[EpochResult]) -> None:
        length = after.generations - before.generations
        seconds = max(after.seconds - before.seconds, 1e-9)
        steps, evaluations = after.steps - before.steps, after.evaluations - before.evaluations
        self._pace = Progress(length, seconds / length, steps // length, evaluations // length)
        slowest = max(result.reports[-1].reached.seconds for result in results)
        self._slowest_seconds = max(slowest, 1e-9) / length

    def _within_limits(self, generations: list[tuple[Progress, list[Report]]]) -> range | None:
        """Return the generations up to a limit other than time, if an epoch has gone beyond."""
        first = generations[0][0].generations - 1
        for reached, _ in generations[:-1]:
            if self._config.is_spent(reached._replace(seconds=0)):
                return range(first, reached.generations)
        return None

    def _send(self, epochs: list[Epoch]) -> None:
        """Give the epochs to the workers, unless the driver would make better use of them."""
        self._job = None
        backend = self._backend
        cores = backend.cores()
        leaves_half_idle = 2 * len(epochs) * backend.widest_worker() <= cores
        if self._stays_on_driver or leaves_half_idle:
            return
        seconds = self._slowest_seconds * len(epochs[0].generations)
        cores_each = max(cores // len(epochs), 1)
        self._job = backend.start(Job(self._task, epochs, None, seconds, cores_each))

    def _results(self, epochs: list[Epoch]) -> list[EpochResult]:
        if self._job:
            try:
                by_island = {epoch.island: result for epoch, result in self._job.results()}
                return [by_island[epoch.island] for epoch in epochs]
            except Exception as error:
                self._take_back(error)
        results = [run_epoch(self._config, epoch, self._evaluator) for epoch in epochs]
        if self._worker_error:
            lines = str(self._worker_error).strip().splitlines()
            reason = lines[-1] if lines else type(self._worker_error).__name__
            logging.getLogger("evo").warning(
                f"The driver breeds and scores this run, because a worker could not: {reason}"
            )
            self._worker_error = None
        return results

    def _take_back(self, error: Exception) -> None:
        """Raise an error of the game. After any other, have the driver breed from here on.

        A user's fitness function or algorithm may need a file or a library that only the driver
        has. If it is simply wrong, it fails again there, with a plain traceback.
        """
        if isinstance(error, DeadlyBatchError):
            raise workers_died("on the same generations", error) from None
        if isinstance(error, PlayError):
            raise error
        self._stays_on_driver = True
        self._worker_error = error


def _packed(population: Population, generation: int) -> Population:
    """Return a population without what a worker does not need of it."""
    if generation == 0:
        return population
    genomes, fitness = population.genomes[:0], population.fitness[:0]
    return dataclasses.replace(
        population, genomes=genomes, fitness=fitness, measures=None, lineage=None
    )


def _totals(
    before: Progress, results: list[EpochResult], seconds: float
) -> list[tuple[Progress, list[Report]]]:
    """Return each generation of an epoch: the whole run's progress, and each island's report.

    Islands do not keep in step, so the time until `seconds` is shared out by the work done.
    """
    generations = [list(one) for one in zip(*(result.reports for result in results), strict=True)]
    work = np.array([sum(report.reached.seconds for report in one) for one in generations])
    times = before.seconds + (seconds - before.seconds) * work / work[-1]
    totals = []
    for reports, time_reached in zip(generations, times.tolist(), strict=True):
        steps = before.steps + sum(report.reached.steps for report in reports)
        evaluations = before.evaluations + sum(report.reached.evaluations for report in reports)
        reached = Progress(reports[0].reached.generations, time_reached, steps, evaluations)
        totals.append((reached, reports))
    return totals
