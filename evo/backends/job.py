"""A job, its batches, and their results as they come back."""

import collections
import dataclasses
import threading
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import Any

from evo.backends.task import Shared, Task, Worker, WorkerLostError

MOST_LOSSES = 4
"""A batch is given up once so many workers have died with it."""
UNKNOWN_SECONDS = 10.0
"""What work is expected to take before any like it has been timed."""

_LOSSES_BEFORE_ALONE = 2  # Then it gets a process to itself: a neighbour may be what crashes.
_LATE_SECONDS = 3
_LATE_FACTOR = 3
_POLL_SECONDS = 0.2


class DeadlyBatchError(Exception):
    """Every worker that was given one batch has died. For None, they died preparing the task."""

    def __init__(self, batch: Any, cause: WorkerLostError) -> None:
        super().__init__(str(cause))
        self.batch = batch


@dataclasses.dataclass(eq=False)
class Account:
    """One user of a pool, such as a job of a sweep: its share of the cores, and its usage."""

    parts: int = 1
    """It may use one of so many equal parts of the pool."""
    cancelled: threading.Event = dataclasses.field(default_factory=threading.Event)
    """Set it to make waiting raise KeyboardInterrupt, in threads that signals do not reach."""
    core_seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    """By the kind of worker, the time of the batches whose results were used."""
    remote_nodes: set[str] = dataclasses.field(default_factory=set)

    def share_of(self, cores: int) -> int:
        """Return how many of a pool's cores it may use."""
        return max(cores // self.parts, 1)


@dataclasses.dataclass(eq=False)
class SentBatch:
    """A batch that has been sent. Several workers may have it at once."""

    batch: Any
    cores: int
    losses: int = 0
    is_answered: bool = False

    @property
    def goes_alone(self) -> bool:
        """Whether it must have a worker to itself."""
        return self.losses >= _LOSSES_BEFORE_ALONE


class Job:
    """Batches of one task. Its caller uses `results` and `cancel`, and the dispatcher the rest.

    Args:
        task: What runs each batch.
        batches: With none, the task is only prepared, on as many cores as the caller may use.
        shared: What all batches need, such as a population.
        seconds: The longest that a batch is expected to take.
        cores_each: How many cores of one worker a batch can use.
        join: Makes one batch of several in a row. A worker then gets one call for all its cores.
        abridged: What another process is sent in place of `shared`. The task completes it from
            what it has kept of the job before, or else raises NotHeldError.
    """

    def __init__(
        self,
        task: Task,
        batches: Sequence[Any],
        shared: Any = None,
        seconds: float = UNKNOWN_SECONDS,
        cores_each: int = 1,
        join: Callable[[list[Any]], Any] | None = None,
        abridged: Any = None,
    ) -> None:
        self.task = task
        self.batches = batches
        self.shared = Shared(shared)
        self.abridged = self.shared if abridged is None else Shared(abridged)
        self.cores_each = cores_each
        self.join = join
        self.account = Account()
        """The account of the backend that started it."""
        self.is_over = False
        self.core_seconds = 0.0
        """The time of the answered batches, times their cores."""
        self.warm_up_losses = 0
        """How often in a row workers have died as they prepared the task."""
        self.overdue: list[SentBatch] = []
        """The batches whose workers are lost or silent. They are sent before fresh batches."""
        self.fresh = collections.deque(batches)
        self._unanswered = 0
        self._usual_seconds = seconds
        self._results: SimpleQueue[tuple[Any, Any] | BaseException | None] = SimpleQueue()

    def results(self, on_wait: Callable[[], None] | None = None) -> Iterator[tuple[Any, Any]]:
        """Yield each batch with its result, as it ends. Raise whatever a batch raises.

        `on_wait` is called several times a second. Raise DeadlyBatchError if a batch is given up.
        """
        try:
            while not self.account.cancelled.is_set():
                try:
                    item = self._results.get(timeout=_POLL_SECONDS)
                except Empty:
                    if on_wait:
                        on_wait()
                    continue
                if item is None:
                    return
                if isinstance(item, BaseException):
                    raise item
                yield item
            raise KeyboardInterrupt
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Send no further batch. The results of those in flight are dropped."""
        self.is_over = True

    def next_fresh(self, free_cores: int) -> SentBatch:
        """Take the next batch, for a worker with so many free cores."""
        self._unanswered += 1
        if self.join is None:
            return SentBatch(self.fresh.popleft(), min(self.cores_each, free_cores))
        batches = [self.fresh.popleft() for _ in range(min(free_cores, len(self.fresh)))]
        return SentBatch(self.join(batches), len(batches))

    def is_late(self, seconds: float) -> bool:
        """Return whether a batch that has been out this long is worth a second copy."""
        return seconds > max(_LATE_SECONDS, _LATE_FACTOR * self._usual_seconds)

    def answer(self, sent: SentBatch, result: Any, worker: Worker, seconds: float) -> None:
        """Pass on the first result of a batch."""
        sent.is_answered = True
        self._unanswered -= 1
        self._usual_seconds = max(self._usual_seconds, seconds)
        core_seconds = seconds * min(sent.cores, worker.cores)
        self.core_seconds += core_seconds
        by_kind = self.account.core_seconds
        by_kind[worker.kind] = by_kind.get(worker.kind, 0) + core_seconds
        if worker.is_remote:
            self.account.remote_nodes.add(worker.node)
        self._results.put((sent.batch, result))
        if not self.fresh and not self._unanswered:
            self.end()

    def end(self, error: BaseException | None = None) -> None:
        """Tell the caller that all is done, or what has gone wrong."""
        self.is_over = True
        self._results.put(error)
