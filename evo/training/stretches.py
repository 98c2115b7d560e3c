"""A run whose populations breed on the workers: islands, and the jobs of a crowded sweep.

The driver hands each population to a worker for a stretch of generations, and all stop at the same
one. A stretch ends at a migration, or sooner if it would take more than a few seconds: so much is
all that a lost worker or Ctrl-C can cost. Where stretches end changes no result.
"""

import dataclasses
import logging
import math
import time
from collections.abc import Generator, Sequence

import numpy as np

from evo.algorithms.base import Algorithm
from evo.backends.order import UNKNOWN_SECONDS, DeadlyPieceError, Order, Request
from evo.config.schema import Config
from evo.rollout.arena import Arena, deadly
from evo.rollout.faults import PlayError
from evo.store.checkpoint import Checkpoint, Population
from evo.training.generations import Progress, Report, restore
from evo.training.ledger import progress_of, scheduled_by, with_generations
from evo.training.stretch_task import Stretch, StretchResult, StretchTask, play_stretch
from games.contract import Array
from games.errors import InputError

STRETCH_SECONDS = 4.0
"""How long a worker may take for one island's stretch."""
_ALL_ISLANDS_SECONDS = 15.0  # How long all may take together, where they wait for their turns.
_MOST_GROWTH = 10  # A stretch is at most so many times as long as the one that was timed before it.


class Stretches:
    """Carries a run on in stretches. `arena` plays for any that must be bred on the driver."""

    def __init__(self, config: Config, arena: Arena, is_watched: bool) -> None:
        """If the run `is_watched`, each stretch is one generation."""
        self._config = config
        self._is_watched = is_watched
        self._arena = arena
        self._task = StretchTask(config)
        self._order: Order | None = None
        self._refusal: Exception | None = None
        """What has gone wrong on a worker, if the driver has not tried that stretch yet."""
        self._stays_on_driver = False
        self._pace: Progress | None = None
        """The last stretch: its length, and the seconds and steps of one of its generations."""
        self._piece_seconds = UNKNOWN_SECONDS
        """What one of its generations took on the slowest island."""

    def prepare(self) -> None:
        """Have the workers load the run, so that the first stretch is quick."""
        try:
            self._arena.backend.prepare(self._task)
        except Exception as error:
            self._take_back(error)
            self._arena.prepare()

    def evolve(self, now: Checkpoint) -> Generator[Checkpoint, None, None]:
        """Go on until the budget is spent, and yield the run after each stretch.

        The next one is already under way by then, unless its schedule reads the history.
        """
        reached = progress_of(now)
        began = time.perf_counter() - reached.seconds
        stretches = self._begin(reached, now.populations, scheduled_by(self._config, now))
        try:
            while stretches:
                results = self._results(stretches)
                generations = _totals(reached, results, time.perf_counter() - began)
                if needed := self._within_steps(generations):
                    stretches = [one._replace(generations=needed) for one in stretches]
                    self._send(stretches)
                    continue
                self._note_pace(reached, generations[-1][0], results)
                reached = generations[-1][0]
                populations = [result.population for result in results]
                waits_for_row = bool(self._config.schedule.columns)
                if not waits_for_row:
                    stretches = self._begin(reached, populations, {})
                now = with_generations(self._config, now, generations, populations)
                yield now
                if waits_for_row:
                    stretches = self._begin(reached, populations, scheduled_by(self._config, now))
        finally:
            if self._order:
                self._order.cancel()

    def _begin(
        self, reached: Progress, populations: Sequence[Population], row: dict[str, float]
    ) -> list[Stretch]:
        """Send the next stretch of each population, unless the budget is spent."""
        if self._config.is_spent(*reached):
            return []
        first = reached.generations
        generations = range(first, first + self._length(reached))
        arrivals = _arrivals(self._config, first, populations)
        stretches = [
            Stretch(
                island,
                generations,
                _packed(population, first),
                arrivals[island],
                row,
                self._is_watched,
            )
            for island, population in enumerate(populations)
        ]
        self._send(stretches)
        return stretches

    def _length(self, reached: Progress) -> int:
        """Return how many generations the next stretch has. It ends at the nearest limit."""
        run, pace = self._config.run, self._pace
        if pace is None or self._is_watched or self._config.reads_history:
            return 1
        lengths = [
            STRETCH_SECONDS // self._piece_seconds,
            _ALL_ISLANDS_SECONDS // pace.seconds,
            _MOST_GROWTH * pace.generations,
        ]
        if run.islands > 1:
            every = self._config.migrate.every
            lengths.append(every - reached.generations % every)
        if run.generations is not None:
            lengths.append(run.generations - reached.generations)
        # Generations grow longer, so these two limits are approached by halves.
        if run.minutes is not None:
            lengths.append((run.minutes * 60 - reached.seconds) / pace.seconds / 2)
        if run.steps is not None:
            lengths.append((run.steps - reached.steps) / max(pace.steps, 1) / 2)
        return max(math.floor(min(lengths)), 1)

    def _note_pace(self, before: Progress, after: Progress, results: list[StretchResult]) -> None:
        length = after.generations - before.generations
        seconds = max(after.seconds - before.seconds, 1e-9)
        self._pace = Progress(length, seconds / length, (after.steps - before.steps) // length)
        slowest = max(result.reports[-1].reached.seconds for result in results)
        self._piece_seconds = max(slowest, 1e-9) / length

    def _within_steps(self, generations: list[tuple[Progress, list[Report]]]) -> range | None:
        """Return the generations up to the limit of steps, if a stretch has gone beyond that."""
        limit = self._config.run.steps
        first = generations[0][0].generations - 1
        for reached, _ in generations[:-1]:
            if limit is not None and reached.steps >= limit:
                return range(first, reached.generations)
        return None

    def _send(self, stretches: list[Stretch]) -> None:
        """Give the stretches to the workers, unless the driver would make better use of them."""
        self._order = None
        backend = self._arena.backend
        cores = backend.cores()
        widest = max(worker.cores for worker in backend.workers())
        leaves_half_idle = 2 * len(stretches) * widest <= cores
        if self._stays_on_driver or leaves_half_idle:
            return
        seconds = self._piece_seconds * len(stretches[0].generations)
        cores_each = max(cores // len(stretches), 1)
        self._order = backend.start(Request(self._task, stretches, None, seconds, cores_each))

    def _results(self, stretches: list[Stretch]) -> list[StretchResult]:
        if self._order:
            try:
                by_island = {piece.island: result for piece, result in self._order.results()}
                return [by_island[stretch.island] for stretch in stretches]
            except Exception as error:
                self._take_back(error)
        results = [play_stretch(self._config, stretch, self._arena) for stretch in stretches]
        if self._refusal:
            lines = str(self._refusal).strip().splitlines()
            reason = lines[-1] if lines else type(self._refusal).__name__
            logging.getLogger("evo").warning(
                f"The driver breeds and scores this run, because a worker could not: {reason}"
            )
            self._refusal = None
        return results

    def _take_back(self, error: Exception) -> None:
        """Raise an error of the game. After any other, have the driver breed from here on.

        A user's fitness function or algorithm may need a file or a library that only the driver
        has. If it is simply wrong, it fails again there, with a plain traceback.
        """
        if isinstance(error, DeadlyPieceError):
            raise deadly("on the same generations", error) from None
        if isinstance(error, PlayError):
            raise error
        self._stays_on_driver = True
        self._refusal = error


def _arrivals(
    config: Config, generation: int, populations: Sequence[Population]
) -> Sequence[dict[str, Array] | None]:
    """Return the migrants that reach each island before a generation, from the one before it."""
    migrate = config.migrate
    if len(populations) == 1 or migrate.count == 0 or generation == 0 or generation % migrate.every:
        return [None] * len(populations)
    leaving = [
        _emigrants_of(restore(config, population, island), migrate.count)
        for island, population in enumerate(populations)
    ]
    return [leaving[island - 1] for island in range(len(populations))]


def _emigrants_of(algorithm: Algorithm, count: int) -> dict[str, Array]:
    emigrants = algorithm.emigrants(count)
    if not isinstance(emigrants, dict):
        raise InputError(
            f"algo={algorithm.name} must return a dict of arrays from `emigrants`, "
            f"but returned {type(emigrants).__name__}."
        )
    return emigrants


def _packed(population: Population, generation: int) -> Population:
    """Return a population without what a worker does not need of it."""
    if generation == 0:
        return population
    return dataclasses.replace(
        population, genomes=population.genomes[:0], fitness=population.fitness[:0], measures=None
    )


def _totals(
    before: Progress, results: list[StretchResult], seconds: float
) -> list[tuple[Progress, list[Report]]]:
    """Return each generation of a stretch: the whole run's progress, and each island's report.

    Islands do not keep in step, so the time until `seconds` is shared out by the work done.
    """
    generations = [list(one) for one in zip(*(result.reports for result in results), strict=True)]
    work = np.array([sum(report.reached.seconds for report in one) for one in generations])
    times = before.seconds + (seconds - before.seconds) * work / work[-1]
    totals = []
    for reports, time_reached in zip(generations, times.tolist(), strict=True):
        steps = before.steps + sum(report.reached.steps for report in reports)
        totals.append((Progress(reports[0].reached.generations, time_reached, steps), reports))
    return totals
