"""What a backend runs, and what it runs that on."""

import collections
import dataclasses
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, Protocol

CLOSE_SECONDS = 10
"""How long a task may take to close what it has open."""
MAX_WORKERS = 1024
"""The most cores that a config may ask for."""
THREAD_CALL_SECONDS = 0.0005
"""About what it costs to hand a piece to a thread."""

_helpers = ThreadPoolExecutor(MAX_WORKERS, "evo-helper")  # It starts threads as they are needed.


class Workplace(NamedTuple):
    """What a piece has to work with."""

    timeout: float
    """How many seconds it may go without progress: see `guard`."""
    cores: int = 1
    """How many cores are its own."""
    shared: Any = None
    """What all pieces of its order have in common."""

    def do_each(self, work: Callable[[Any], None], items: Iterable[Any]) -> None:
        """Call `work` for each item, on all its cores. Raise whatever that raises."""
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

        helpers = [_helpers.submit(take_items) for _ in range(min(self.cores, len(waiting)) - 1)]
        try:
            take_items()
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()


class Task(Protocol):
    """Work that comes in pieces. It is picklable, and a worker loads it only once.

    A piece must give the same result wherever it runs, and however often, for it is run again when
    it is late or its worker is lost. Several threads may run pieces at once.
    """

    def prepare(self, timeout: float) -> str:
        """Do what only the first piece would need, such as compiling. Return a warning, or ""."""

    def run(self, piece: Any, place: Workplace) -> Any:
        """Do one piece, and return its result. Both are picklable, and may arrive read-only."""

    def rest(self) -> None:
        """Close what it keeps open between pieces. A later piece opens that again."""

    def close(self) -> None:
        """Give up the pieces under way and all later ones, and rest. Any thread may call it."""


class Calls:
    """The task whose pieces are functions with no arguments."""

    def prepare(self, timeout: float) -> str:
        """Do nothing."""
        return ""

    def run(self, piece: Callable[[], Any], place: Workplace) -> Any:
        """Call the function."""
        return piece()

    def rest(self) -> None:
        """Do nothing."""

    def close(self) -> None:
        """Do nothing."""


class TaskError(Exception):
    """A task has failed for a reason that it can explain. It reaches the driver as it is."""


class WorkerLostError(Exception):
    """A worker, or its machine, is gone."""


@dataclasses.dataclass(eq=False)
class Shared:
    """What all pieces of an order have in common. It travels to a machine only once."""

    value: Any = None
    reference: Any = None
    """Where the first worker that needed to has stored it for the others."""


class Worker(Protocol):
    """A thread, or a process with a thread for each of its cores."""

    kind: str
    """The name of its backend."""
    node: str
    """The machine that it is on."""
    cores: int
    call_seconds: float
    """About what a piece costs beyond its work."""
    is_remote: bool
    """Whether it is another process, which can be slow or stopped while the others are not."""

    def submit(self, task: Task, piece: Any, cores: int, shared: Shared) -> Future[Any]:
        """Start `Desk.perform`. The future may also raise WorkerLostError."""


class Pool(Protocol):
    """Workers, which may come and go. Any thread may call its methods."""

    def workers(self) -> Sequence[Worker]:
        """Return the workers that answer now."""

    def admit(self, task: Task) -> None:
        """Raise InputError if a task cannot be sent to its workers."""


class Desk:
    """Where a worker does its pieces. Only the tasks of the latest pieces are kept open."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._under_way: dict[Task, int] = {}
        """For each open task, how many of its pieces are being done."""
        self._is_closed = False

    def perform(self, task: Task, piece: Any, cores: int, shared: Any) -> Any:
        """Run a piece of a task. The piece None only prepares it.

        Raise TaskError once the desk is closed.
        """
        self._open(task)
        try:
            if piece is None:
                return task.prepare(self._timeout)
            return task.run(piece, Workplace(self._timeout, cores, shared))
        finally:
            with self._lock:
                self._under_way[task] -= 1

    def close(self) -> None:
        """Close the open tasks, even in the middle of a piece. Any thread may call it."""
        with self._lock:
            self._is_closed = True
            tasks = list(self._under_way)
        for task in tasks:
            task.close()

    def _open(self, task: Task) -> None:
        with self._lock:
            if self._is_closed:
                raise TaskError("The worker has been stopped.")
            self._under_way[task] = self._under_way.get(task, 0) + 1
            idle = [other for other, pieces in self._under_way.items() if pieces == 0]
            for other in idle:
                del self._under_way[other]
        for other in idle:
            other.rest()
