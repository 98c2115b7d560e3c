"""A worker's task cache, and the worker that is this process.

Compiled code runs in parallel on threads, without the interpreter lock.
"""

import threading
from concurrent.futures import Future
from typing import Any

from evo.backends.task import THREAD_CALL_SECONDS, Calls, Shared, Task, TaskError, WorkerContext
from evo.backends.threads import in_background


class TaskCache:
    """Runs a worker's batches. Only the tasks of the latest batches are kept open."""

    def __init__(self, timeout: float, gpu: int | None = None) -> None:
        self._timeout = timeout
        self._gpu = gpu
        self._lock = threading.Lock()
        self._running: dict[Task, int] = {}
        """For each open task, how many of its batches are running."""
        self._is_closed = False

    def perform(self, task: Task, batch: Any, cores: int, shared: Any) -> Any:
        """Run a batch of a task. The batch None only prepares it.

        Raise TaskError once the cache is closed.
        """
        self._open(task)
        try:
            context = WorkerContext(self._timeout, cores, shared, self._gpu)
            return task.prepare(context) if batch is None else task.run(batch, context)
        finally:
            with self._lock:
                self._running[task] -= 1

    def rest(self) -> None:
        """Have the open tasks close what they keep between batches."""
        with self._lock:
            tasks = list(self._running)
        for task in tasks:
            task.rest()

    def close(self) -> None:
        """Close the open tasks, even in the middle of a batch. Any thread may call it."""
        with self._lock:
            self._is_closed = True
            tasks = list(self._running)
        for task in tasks:
            task.close()

    def _open(self, task: Task) -> None:
        with self._lock:
            if self._is_closed:
                raise TaskError("The worker has been stopped.")
            self._running[task] = self._running.get(task, 0) + 1
            if isinstance(task, Calls):  # It opens nothing, and comes between a game's batches.
                return
            idle = [other for other, batches in self._running.items() if batches == 0]
            for other in idle:
                del self._running[other]
        for other in idle:
            other.rest()


class ThreadPool:
    """So many cores of this process: a pool whose one worker is itself."""

    kind = "local"
    node = "local"
    call_seconds = THREAD_CALL_SECONDS
    is_remote = False

    def __init__(self, cores: int, timeout: float) -> None:
        self.cores = cores
        self._tasks = TaskCache(timeout)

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

    def workers(self) -> list["ThreadPool"]:
        """Return itself."""
        return [self]

    def admit(self, task: Task) -> None:
        """Take any task, for nothing has to be sent."""

    def close(self) -> None:
        """Close the open tasks, and take no more."""
        self._tasks.close()
