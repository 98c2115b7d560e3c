"""What a backend runs, and what it runs that on."""

from concurrent.futures import Future
from typing import Any, Protocol

CLOSE_SECONDS = 10
"""How long a task may take to close what it has open."""


class Task(Protocol):
    """Work that comes in pieces. It is picklable, and a worker loads it only once.

    A piece must give the same result wherever it runs, and however often, for it is run again when
    its worker is lost. `timeout` is how many seconds it may go without progress: see `guard`.
    """

    def prepare(self, timeout: float) -> str:
        """Do what only the first piece would need, such as compiling. Return a warning, or ""."""

    def run(self, piece: Any, timeout: float) -> Any:
        """Do one piece, and return its result. Both are picklable."""

    def rest(self) -> None:
        """Close what it keeps open between pieces. A later piece opens that again."""

    def close(self) -> None:
        """Give up the pieces under way and all later ones, and rest. Any thread may call it."""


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
        return task.prepare(timeout)
    return task.run(piece, timeout)


class Desk:
    """Where a worker does its pieces. Only the task of the latest piece is kept open."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._task: Task | None = None
        self._is_closed = False

    def perform(self, task: Task, piece: Any) -> Any:
        """As the function `perform`. Raise TaskError once the desk is closed."""
        if self._task is not None and self._task is not task:
            self._task.rest()
        self._task = task
        if self._is_closed:
            raise TaskError("The worker has been stopped.")
        return perform(task, piece, self._timeout)

    def close(self) -> None:
        """Close the open task, even in the middle of a piece. Any thread may call it."""
        self._is_closed = True
        if self._task is not None:
            self._task.close()
