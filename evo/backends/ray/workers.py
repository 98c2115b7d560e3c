"""A worker that is a long-lived Ray actor, and whether it still answers."""

import contextlib
import pickle
import time
import weakref
from concurrent.futures import Future
from typing import Any

import numpy as np

from evo.backends.task import Shared, Task, WorkerLostError
from evo.plugins.parcel import pack

CONTROL = "control"
"""An actor's extra thread, which can answer in the middle of a batch."""

_SILENT_SECONDS = 1.5
_MOST_BYTES_IN_CALL = 100_000  # Ray would put a larger argument into its store at each call.
_packed: weakref.WeakKeyDictionary[Task, bytes] = weakref.WeakKeyDictionary()


def packed(task: Task) -> bytes:
    """Return a task, packed only once. Raise InputError if it cannot be packed."""
    if task not in _packed:
        _packed[task] = pack(task)
    return _packed[task]


def _message(value: Any) -> Any:
    """Return a value pickled, with its arrays apart. A small one travels with each call.

    A large one goes into the object store, and so to each node only once.
    """
    import ray

    buffers: list[pickle.PickleBuffer] = []
    data = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    arrays = [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]
    if len(data) + sum(map(len, arrays)) > _MOST_BYTES_IN_CALL:
        return ray.put((data, arrays))
    return data, [array.tobytes() for array in arrays]


class RayWorker:
    """One actor. Once it is lost, it stays so, and the pool starts another."""

    kind = "ray"
    call_seconds = 0.002
    is_remote = True

    def __init__(self, actor: Any, node: str, cores: int, gpu_name: str = "") -> None:
        self.actor = actor
        self.node = node
        self.cores = cores
        self.gpu_name = gpu_name
        self.is_lost = False
        self._calls: set[Future[Any]] = set()
        self._heard_at = time.monotonic()
        self._pinged_at: float | None = None
        """When the ping was sent that has had no answer yet."""

    @property
    def is_silent(self) -> bool:
        """Whether a ping is overdue, as when the process is stopped or its link is cut."""
        pinged_at = self._pinged_at
        return pinged_at is not None and time.monotonic() - pinged_at > _SILENT_SECONDS

    @property
    def is_busy(self) -> bool:
        """Whether it has a batch."""
        return bool(self._calls)

    def submit(self, task: Task, batch: Any, cores: int, shared: Shared) -> Future[Any]:
        """Send a batch of a task to the actor."""
        if shared.message is None:
            shared.message = _message(shared.value)
        future: Future[Any] = Future()
        if not self._calls:
            self._heard_at = time.monotonic()
        self._calls.add(future)
        result = self.actor.perform.remote(packed(task), batch, cores, shared.message)
        result.future().add_done_callback(lambda call: self._pass_on(call, future))
        return future

    def ping_after(self, quiet_seconds: float) -> None:
        """Ping it, if it has a batch and has not been heard from for so long."""
        is_quiet = self.is_busy and time.monotonic() - self._heard_at > quiet_seconds
        if is_quiet and self._pinged_at is None:
            self._pinged_at = time.monotonic()
            ping = self.actor.ping.options(concurrency_group=CONTROL).remote()
            ping.future().add_done_callback(self._hear_ping)

    def end(self) -> None:
        """End the actor. Ray does so later if it is out of reach now."""
        import ray

        self.is_lost = True
        with contextlib.suppress(ray.exceptions.RayError):
            ray.kill(self.actor)

    def _hear_ping(self, ping: Future[Any]) -> None:
        if ping.exception():
            self.is_lost = True
        self._heard_at = time.monotonic()
        self._pinged_at = None

    def _pass_on(self, call: Future[Any], future: Future[Any]) -> None:
        from ray.exceptions import RayError, RayTaskError

        self._heard_at = time.monotonic()
        self._calls.discard(future)
        outcome = call.exception() or call.result()
        if isinstance(outcome, RayError) and not isinstance(outcome, RayTaskError):
            self.is_lost = True
            outcome = WorkerLostError(type(outcome).__name__)
        if isinstance(outcome, BaseException):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
