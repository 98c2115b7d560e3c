"""Workers that are threads. Compiled code runs in parallel, without the interpreter lock."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from evo.backends.task import THREAD_CALL_SECONDS, Desk, Shared, Task


class ThreadWorker:
    """A daemon thread: unlike a pool's, it does not keep the program alive to finish a piece."""

    kind = "local"
    node = "local"
    cores = 1
    call_seconds = THREAD_CALL_SECONDS
    is_remote = False

    def __init__(self, timeout: float) -> None:
        self._desk = Desk(timeout)
        self._calls: SimpleQueue[tuple[Future[Any], Task, Any, Shared] | None] = SimpleQueue()
        threading.Thread(target=self._work, name="evo-worker", daemon=True).start()

    def submit(self, task: Task, piece: Any, cores: int, shared: Shared) -> Future[Any]:
        """Queue a piece of a task."""
        future: Future[Any] = Future()
        self._calls.put((future, task, piece, shared))
        return future

    def stop(self) -> None:
        """Close its task, and have the thread end."""
        self._calls.put(None)
        self._desk.close()

    def _work(self) -> None:
        while call := self._calls.get():
            self._answer(*call)
            del call  # It may hold a whole population.

    def _answer(self, future: Future[Any], task: Task, piece: Any, shared: Shared) -> None:
        try:
            future.set_result(self._desk.perform(task, piece, self.cores, shared.value))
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
