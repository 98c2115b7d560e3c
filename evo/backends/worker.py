"""A worker's task cache, and workers that are threads of this process.

Compiled code runs in parallel on threads, without the interpreter lock.
"""

import collections
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Any

from evo.backends.task import (
    MAX_WORKERS,
    THREAD_CALL_SECONDS,
    Shared,
    Task,
    TaskError,
    WorkerContext,
)

_helpers = ThreadPoolExecutor(MAX_WORKERS, "evo-helper")  # It starts threads as they are needed.


def in_threads(cores: int, work: Callable[[Any], None], items: Iterable[Any]) -> None:
    """Call `work` for each item, on so many threads. Raise whatever that raises."""
    waiting = collections.deque(items)

    def take_items() -> None:
        try:
            while True:
                try:
                    item = waiting.popleft()
                except IndexError:
                    return
                work(item)
        finally:
            waiting.clear()  # After an error, the other threads begin nothing more.

    helpers = [_helpers.submit(take_items) for _ in range(min(cores, len(waiting)) - 1)]
    try:
        take_items()
    finally:
        wait(helpers)
    for helper in helpers:
        helper.result()


class TaskCache:
    """Runs a worker's batches. Only the tasks of the latest batches are kept open."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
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
            if batch is None:
                return task.prepare(self._timeout)
            return task.run(batch, WorkerContext(self._timeout, cores, shared))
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
            idle = [other for other, batches in self._running.items() if batches == 0]
            for other in idle:
                del self._running[other]
        for other in idle:
            other.rest()


class ThreadWorker:
    """A daemon thread: unlike a pool's, it does not keep the program alive to finish a batch."""

    kind = "local"
    node = "local"
    cores = 1
    call_seconds = THREAD_CALL_SECONDS
    is_remote = False

    def __init__(self, timeout: float) -> None:
        self._tasks = TaskCache(timeout)
        self._calls: SimpleQueue[tuple[Future[Any], Task, Any, Shared] | None] = SimpleQueue()
        threading.Thread(target=self._work, name="evo-worker", daemon=True).start()

    def submit(self, task: Task, batch: Any, cores: int, shared: Shared) -> Future[Any]:
        """Queue a batch of a task."""
        future: Future[Any] = Future()
        self._calls.put((future, task, batch, shared))
        return future

    def stop(self) -> None:
        """Close its task, and have the thread end."""
        self._calls.put(None)
        self._tasks.close()

    def _work(self) -> None:
        while call := self._calls.get():
            self._answer(*call)
            del call  # It may hold a whole population.

    def _answer(self, future: Future[Any], task: Task, batch: Any, shared: Shared) -> None:
        try:
            future.set_result(self._tasks.perform(task, batch, self.cores, shared.value))
        except BaseException as error:
            future.set_exception(error)


class ThreadPool:
    """A fixed number of threads in this process."""

    def __init__(self, count: int, timeout: float) -> None:
        self._workers = [ThreadWorker(timeout) for _ in range(count)]

    def workers(self) -> list[ThreadWorker]:
        """Return all its threads."""
        return self._workers

    def admit(self, task: Task) -> None:
        """Take any task, for nothing has to be sent."""

    def close(self) -> None:
        """Stop the threads."""
        for worker in self._workers:
            worker.stop()
