"""Ray workers that sleep for as long as their work would take, so that two cores can be many.

The driver, the scheduler, the actors and the sizes of all that is sent are real. So is the
building of survivors, whose time counts as shared among a node's cores. The results are
not: a worker does a little real work once, and answers with copies of what that gave.
"""

import contextlib
import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, cast

import numpy as np

from evo.algorithms.recipes.nodes import HeldSurvivors
from evo.algorithms.recipes.recipe import Recipe
from evo.analysis import style
from evo.backends.launch import BackendSettings, Requirements
from evo.backends.task import Calls, Pool, Shared, Task, Worker, WorkerContext
from evo.rollout.batches import Episodes, Played
from evo.rollout.rollout import Rollout
from evo.rollout.sums import BLOCK, Sums
from evo.training.islands.task import Epoch, EpochResult
from evo.training.report import Progress
from games.core import settings


class SleepingTask:
    """Stands in for the task of playing episodes, breeding a population, or drawing curves."""

    def __init__(self, task: Task, episode_seconds: float, episodes_each: int) -> None:
        self._task = task
        self._episode_seconds = episode_seconds
        self._episodes_each = episodes_each
        self._sample: Any = None
        self._survivors = HeldSurvivors()

    def __reduce__(self) -> tuple[Any, ...]:
        return SleepingTask, (self._task, self._episode_seconds, self._episodes_each)

    def prepare(self, context: WorkerContext) -> str:
        return self._task.prepare(context)

    def run(self, batch: Any, context: WorkerContext) -> Any:
        if isinstance(self._task, Calls):
            return self._drawn(batch)
        began, breeding_seconds = time.perf_counter(), 0.0
        if isinstance(batch, Epoch):
            result: Any = self._bred(batch, context)
            episodes = len(batch.generations) * len(result.population.genomes) * self._episodes_each
        else:
            episodes = len(batch)
            # Real work at the start would keep the next actor from the few real cores.
            time.sleep(episodes * self._episode_seconds / context.cores / 4)
            before = time.thread_time()
            genomes = self._survivors.completed(context.shared.genomes, context.shared.run)
            genomes.parents.stored()
            breeding_seconds = time.thread_time() - before
            result = self._played(
                batch, context._replace(shared=context.shared._replace(genomes=genomes))
            )
        seconds = (episodes * self._episode_seconds + breeding_seconds) / context.cores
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
        work: Episodes = context.shared
        if self._sample is None:
            genes = np.zeros(work.genomes.shape[1])
            few = Episodes(
                Recipe.around(genes, BLOCK, 0.4, np.random.default_rng(0)), work.seeds[:5]
            )
            played = self._task.run(few.numbers, WorkerContext(context.timeout, 1, few))
            game = cast(Rollout, self._task).player.game
            self._sample = played, Sums.of(game, played.measures[:, None])
        played, sums = self._sample
        count = len(batch)
        if work.wants_sums:
            blocks = math.ceil(count / len(work.seeds) / BLOCK)
            measures = sums._replace(by_block=np.repeat(sums.by_block[:, :1], blocks, axis=1))
        else:
            measures = np.resize(played.measures, (count, played.measures.shape[1]))
        values = None if played.values is None else np.resize(played.values, count)
        return Played(measures, values, steps=count, skipped_steps=0)

    def _bred(self, batch: Epoch, context: WorkerContext) -> EpochResult:
        if self._sample is None:
            first = batch._replace(generations=range(1))
            self._sample = self._task.run(first, WorkerContext(context.timeout))
        (report,), population = self._sample
        episodes = len(population.genomes) * self._episodes_each
        seconds = episodes * self._episode_seconds / context.cores
        reports = [
            report._replace(
                reached=Progress(generation + 1, done * seconds, done * episodes, done * episodes)
            )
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
        self.device = pool.device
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
        self.gpu_name = worker.gpu_name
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
