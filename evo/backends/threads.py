"""Workers that are threads. Compiled code runs in parallel, without the interpreter lock."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from evo.backends.task import Desk, Task


class ThreadWorker:
    """A daemon thread: unlike a pool's, it does not keep the program alive to finish a piece."""

    call_seconds = 0.0005
    node = "local"

    def __init__(self, timeout: float) -> None:
        self._desk = Desk(timeout)
        self._calls: SimpleQueue[tuple[Future[Any], Task, Any] | None] = SimpleQueue()
        threading.Thread(target=self._work, name="evo-worker", daemon=True).start()

    def submit(self, task: Task, piece: Any) -> Future[Any]:
        """Queue a piece of a task."""
        future: Future[Any] = Future()
        self._calls.put((future, task, piece))
        return future

    def stop(self) -> None:
        """Close its task, and have the thread end."""
        self._calls.put(None)
        self._desk.close()

    def _work(self) -> None:
        while call := self._calls.get():
            future, task, piece = call
            try:
                future.set_result(self._desk.perform(task, piece))
            except BaseException as error:
                future.set_exception(error)


@contextlib.contextmanager
def thread_workers(count: int, timeout: float) -> Iterator[list[ThreadWorker]]:
    """Run `count` workers for the length of the block."""
    workers = [ThreadWorker(timeout) for _ in range(count)]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.stop()
