"""A backend for code that is on a worker already. Its jobs run in the thread that reads them."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from evo.backends.gpu import Device
from evo.backends.job import Job
from evo.backends.worker import TaskCache


class InlineBackend:
    """The cores or the GPU of the current batch, as a backend with one worker."""

    call_seconds = math.inf
    """So a job is never split: its one call already uses all the cores."""
    is_remote = False

    def __init__(self, tasks: TaskCache, cores: int) -> None:
        self._tasks = tasks
        self._cores = cores
        self.device: Device = "cpu" if tasks.gpu is None else "gpu"

    def cores(self) -> int:
        """Return how many cores it may use."""
        return self._cores

    widest_worker = cores

    def start(self, job: Job) -> "_InlineJob":
        """Return a job that runs when its results are asked for."""
        return _InlineJob(job, self._tasks, self._cores)


class _InlineJob:
    def __init__(self, job: Job, tasks: TaskCache, cores: int) -> None:
        self._job, self._tasks, self._cores = job, tasks, cores
        self.core_seconds = 0.0

    def results(self, on_wait: Callable[[], None] | None = None) -> Iterator[tuple[Any, Any]]:
        job = self._job
        for batch in [job.join(list(job.batches))] if job.join else job.batches:
            began = time.perf_counter()
            result = self._tasks.perform(job.task, batch, self._cores, job.shared.value)
            self.core_seconds += (time.perf_counter() - began) * self._cores
            yield batch, result

    def cancel(self) -> None:
        pass
