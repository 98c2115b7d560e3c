"""The interfaces of a backend: tasks, workers and pools."""

import dataclasses
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Literal, NamedTuple, Protocol

CLOSE_SECONDS = 10
"""How long a task may take to close what it has open."""
MAX_WORKERS = 1024
"""The most cores that a config may ask for."""
THREAD_CALL_SECONDS = 0.0005
"""About what it costs to hand a batch to a thread."""


class WorkerContext(NamedTuple):
    """What a worker gives to each batch."""

    timeout: float
    """How many seconds it may go without progress: see `guard`."""
    cores: int = 1
    """How many cores are its own."""
    shared: Any = None
    """What all batches of its job have in common."""
    gpu: int | None = None
    """The number of the GPU that is to play, among those that its process sees."""


class Task(Protocol):
    """Work that comes in batches. It is picklable, and a worker loads it only once.

    A batch must give the same result wherever it runs, and however often, for it is run again when
    it is late or its worker is lost. Several threads may run batches at once.
    """

    def prepare(self, context: WorkerContext) -> str:
        """Do what only the first batch would need, such as compiling. Return a warning, or ""."""

    def run(self, batch: Any, context: WorkerContext) -> Any:
        """Do one batch, and return its result. Both are picklable, and may arrive read-only."""

    def rest(self) -> None:
        """Close what it keeps open between batches. A later batch opens that again."""

    def close(self) -> None:
        """Give up the batches under way and all later ones, and rest. Any thread may call it."""


class Calls:
    """The task whose batches are functions with no arguments."""

    def prepare(self, context: WorkerContext) -> str:
        """Do nothing."""
        return ""

    def run(self, batch: Callable[[], Any], context: WorkerContext) -> Any:
        """Call the function."""
        return batch()

    def rest(self) -> None:
        """Do nothing."""

    def close(self) -> None:
        """Do nothing."""


CALLS = Calls()


class TaskError(Exception):
    """A task has failed for a reason that it can explain. It reaches the driver as it is."""


class NotHeldError(TaskError):
    """A worker has been sent the abridged form of what a job shares, and needs the whole."""


class WorkerLostError(Exception):
    """A worker, or its machine, is gone."""


@dataclasses.dataclass(eq=False)
class Shared:
    """What all batches of a job have in common. It travels to a machine only once."""

    value: Any = None
    message: Any = None
    """The value as Ray's workers get it, once a batch has been sent to one."""


class Worker(Protocol):
    """A process, with a thread for each of its cores. Or a GPU, which counts as one core."""

    kind: str
    """The name of its backend."""
    node: str
    """The machine that it is on."""
    cores: int
    gpu_name: str
    """The model of its GPU, or "" if it plays on the CPU."""
    call_seconds: float
    """About what a batch costs beyond its work."""
    is_remote: bool
    """Whether it is another process, which can be slow or stopped while the others are not."""

    def submit(self, task: Task, batch: Any, cores: int, shared: Shared) -> Future[Any]:
        """Start `TaskCache.perform`. The future may also raise WorkerLostError."""


class Pool(Protocol):
    """Workers, which may come and go. Any thread may call its methods."""

    device: Literal["cpu", "gpu"]

    def workers(self) -> Sequence[Worker]:
        """Return the workers that answer now."""

    def admit(self, task: Task) -> None:
        """Raise InputError if a task cannot be sent to its workers."""
