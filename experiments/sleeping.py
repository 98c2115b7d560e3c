"""Ray workers that sleep for as long as their work would take, so that two cores can be many.

The driver, the scheduler, the actors and the sizes of all that is sent are real. The results are
not: a worker does a little real work once, and answers with copies of what that gave.
"""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from evo.analysis import style
from evo.backends.launch import BackendSettings, Requirements
from evo.backends.task import Calls, Pool, Shared, Task, Worker, WorkerContext
from evo.rollout.batches import Episodes, Played
from evo.training.islands.task import Epoch, EpochResult
from evo.training.report import Progress
from games.core import settings

_SAMPLE_GENOMES = 20


class SleepingTask:
    """Stands in for the task of playing episodes, breeding a population, or drawing curves."""

    def __init__(self, task: Task, episode_seconds: float, episodes_each: int) -> None:
        self._task = task
        self._episode_seconds = episode_seconds
        self._episodes_each = episodes_each
        self._sample: Any = None

    def prepare(self, timeout: float) -> str:
        return self._task.prepare(timeout)

    def run(self, batch: Any, context: WorkerContext) -> Any:
        if isinstance(self._task, Calls):
            return self._drawn(batch)
        began = time.perf_counter()
        if isinstance(batch, Epoch):
            result: Any = self._bred(batch, context)
            episodes = len(batch.generations) * len(result.population.genomes) * self._episodes_each
        else:
            result, episodes = self._played(batch, context), len(batch)
        seconds = episodes * self._episode_seconds / context.cores
        time.sleep(max(began + seconds - time.perf_counter(), 0))
        return result

    def rest(self) -> None:
        self._task.rest()

    def close(self) -> None:
        self._task.close()

    def _drawn(self, draw: Callable[[], bytes]) -> bytes:
        with style.drawing:  # A process draws one picture at a time.
            if self._sample is None:
                draw()  # This imports the libraries.
                began = time.thread_time()
                self._sample = draw(), time.thread_time() - began
            else:
                time.sleep(self._sample[1])
        return bytes(self._sample[0])

    def _played(self, batch: range, context: WorkerContext) -> Played:
        if self._sample is None:
            work = Episodes(context.shared.genomes[:_SAMPLE_GENOMES], context.shared.seeds[:5], 0)
            self._sample = self._task.run(work.numbers, WorkerContext(context.timeout, 1, work))
        rows = np.arange(batch.start, batch.stop) % len(self._sample.measures)
        values = None if self._sample.values is None else self._sample.values[rows]
        return Played(self._sample.measures[rows], values)

    def _bred(self, batch: Epoch, context: WorkerContext) -> EpochResult:
        if self._sample is None:
            first = batch._replace(generations=range(1))
            self._sample = self._task.run(first, WorkerContext(context.timeout))
        (report,), population = self._sample
        episodes = len(population.genomes) * self._episodes_each
        seconds = episodes * self._episode_seconds / context.cores
        reports = [
            report._replace(reached=Progress(generation + 1, done * seconds, done * episodes))
            for done, generation in enumerate(batch.generations, 1)
        ]
        return EpochResult(reports, population)


class SleepingPool:
    """Gives the workers of a real pool a `SleepingTask` in place of each task.

    Args:
        pool: The real one.
        episode_seconds: How long a worker sleeps for an episode.
        episodes_each: How many episodes a genome plays in a generation.
    """

    def __init__(self, pool: Pool, episode_seconds: float, episodes_each: int) -> None:
        self._pool = pool
        self._cost = (episode_seconds, episodes_each)
        self._workers: dict[Worker, _SleepingWorker] = {}
        self.stand_ins: dict[Task, Task] = {}

    def workers(self) -> list["_SleepingWorker"]:
        real = self._pool.workers()
        for worker in real:
            if worker not in self._workers:
                self._workers.setdefault(worker, _SleepingWorker(worker, self))
        return [self._workers[worker] for worker in real]

    def admit(self, task: Task) -> None:
        if task not in self.stand_ins:
            self.stand_ins[task] = SleepingTask(task, *self._cost)
        self._pool.admit(self.stand_ins[task])


class _SleepingWorker:
    def __init__(self, worker: Worker, pool: SleepingPool) -> None:
        self._worker = worker
        self._pool = pool
        self.kind = worker.kind
        self.node = worker.node
        self.cores = worker.cores
        self.call_seconds = worker.call_seconds
        self.is_remote = worker.is_remote

    def submit(self, task: Task, batch: Any, cores: int, shared: Shared) -> Future[Any]:
        return self._worker.submit(self._pool.stand_ins[task], batch, cores, shared)


class Sleeping(BackendSettings):
    """The backend of a pool that is there already."""

    pool: Any = settings.context()

    def start(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        pool: Pool = self.pool
        return pool
