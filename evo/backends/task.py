"""What a backend runs, and what it runs that on."""

from concurrent.futures import Future
from typing import Any, Protocol


class Task(Protocol):
    """Work that comes in pieces. It is picklable, and a worker loads it only once.

    A piece must give the same result wherever it runs, and however often, for it is run again when
    its worker is lost. `timeout` is how many seconds it may go without progress: see `guard`.
    """

    def prepare(self, timeout: float) -> None:
        """Do what only the first piece would need, such as compiling."""

    def run(self, piece: Any, timeout: float) -> Any:
        """Do one piece, and return its result. Both are picklable."""


class TaskError(Exception):
    """A task has failed for a reason that it can explain. It reaches the driver as it is."""


class WorkerLostError(Exception):
    """A worker, or its machine, is gone."""


class Worker(Protocol):
    """A thread or a process that does one piece at a time."""

    call_seconds: float
    """About what a piece costs beyond its work."""
    node: str
    """The machine that it is on."""

    def submit(self, task: Task, piece: Any) -> Future[Any]:
        """Start `perform`. The future may also raise WorkerLostError."""


def perform(task: Task, piece: Any, timeout: float) -> Any:
    """Run a piece of a task on this worker. The piece None only prepares it."""
    if piece is None:
        task.prepare(timeout)
        return None
    return task.run(piece, timeout)
