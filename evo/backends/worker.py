"""A worker's task cache, and the workers in this process: its cores, or its GPUs.

Compiled code runs in parallel on threads, without the interpreter lock.
"""

import copy
import threading
from concurrent.futures import Future
from typing import Any, Self

from evo.backends.gpu import Device, gpu_numbered
from evo.backends.task import THREAD_CALL_SECONDS, Calls, Shared, Task, TaskError, WorkerContext
from evo.backends.threads import in_background


class TaskCache:
    """Runs a worker's batches. Only the tasks of the latest batches are kept open."""

    def __init__(self, timeout: float, gpu: int | None = None) -> None:
        self._timeout = timeout
        self.gpu = gpu
        self._lock = threading.Lock()
        self._running: dict[tuple[Task, int | None], int] = {}
        """For each task and each GPU that has it open, how many of its batches are running."""
        self._closed = threading.Event()

    def on(self, gpu: int | None) -> Self:
        """Return the cache for another GPU of this process.

        They close together, and neither makes a task rest that the other has open.
        """
        other = copy.copy(self)
        other.gpu = gpu
        return other

    def perform(self, task: Task, batch: Any, cores: int, shared: Any) -> Any:
        """Run a batch of a task. The batch None only prepares it.

        Raise TaskError once the cache is closed.
        """
        self._open(task)
        try:
            context = WorkerContext(self._timeout, cores, shared, self.gpu)
            return task.prepare(context) if batch is None else task.run(batch, context)
        finally:
            with self._lock:
                self._running[task, self.gpu] -= 1

    def rest(self) -> None:
        """Have the open tasks close what they keep between batches."""
        with self._lock:
            tasks = self._open_tasks()
        for task in tasks:
            task.rest()

    def close(self) -> None:
        """Close the open tasks, even in the middle of a batch. Any thread may call it."""
        with self._lock:
            self._closed.set()
            tasks = self._open_tasks()
        for task in tasks:
            task.close()

    def _open_tasks(self) -> set[Task]:
        return {task for task, _ in self._running}

    def _open(self, task: Task) -> None:
        with self._lock:
            if self._closed.is_set():
                raise TaskError("The worker has been stopped.")
            self._running[task, self.gpu] = self._running.get((task, self.gpu), 0) + 1
            if isinstance(task, Calls):  # It opens nothing, and comes between a game's batches.
                return
            idle = {one for one in self._open_tasks() if self._running.get((one, self.gpu)) == 0}
            for other in idle:
                del self._running[other, self.gpu]
            idle -= self._open_tasks()
        for other in idle:
            other.rest()


class LocalWorker:
    """So many cores of this process, or the GPU that its task cache names."""

    kind = "local"
    node = "local"
    call_seconds = THREAD_CALL_SECONDS
    is_remote = False

    def __init__(self, cores: int, tasks: TaskCache) -> None:
        self.cores = cores
        self.gpu_name = "" if tasks.gpu is None else gpu_numbered(tasks.gpu).name
        self._tasks = tasks

    def submit(self, task: Task, batch: Any, cores: int, shared: Shared) -> Future[Any]:
        """Start a batch of a task in a thread."""
        future: Future[Any] = Future()

        def answer() -> None:
            try:
                future.set_result(self._tasks.perform(task, batch, cores, shared.value))
            except BaseException as error:
                future.set_exception(error)

        in_background(answer)
        return future


class LocalPool:
    """One worker with `count` cores of this process, or a worker for each of `count` GPUs."""

    def __init__(self, count: int, timeout: float, device: Device = "cpu") -> None:
        self.device = device
        self._tasks = TaskCache(timeout)
        if device == "gpu":
            self._workers = [LocalWorker(1, self._tasks.on(gpu)) for gpu in range(count)]
        else:
            self._workers = [LocalWorker(count, self._tasks)]

    def workers(self) -> list[LocalWorker]:
        """Return them all."""
        return self._workers

    def admit(self, task: Task) -> None:
        """Take any task, for nothing has to be sent."""

    def close(self) -> None:
        """Close the open tasks, and take no more."""
        self._tasks.close()
