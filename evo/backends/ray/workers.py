"""Workers that are long-lived Ray actors: one for each CPU, on whatever nodes there are now."""

import contextlib
import logging
import threading
import time
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from evo.backends.ray.actor import actor_class, check_greeting
from evo.backends.task import CLOSE_SECONDS, Task, WorkerLostError
from evo.plugins.parcel import pack
from games.errors import InputError

_LOOK_SECONDS = 1
_STRAGGLER_SECONDS = 10  # How long a start waits for further workers, once it has one.
_WARN_SECONDS = 20  # How long a pool may have no worker before it says so,
_EMPTY_SECONDS = 600  # and before it gives up.
_CLOSING = "closing"  # An actor's second thread, which can answer in the middle of a piece.
_parcels: weakref.WeakKeyDictionary[Task, bytes] = weakref.WeakKeyDictionary()


class RayWorker:
    """One actor. Once it is lost, it stays so, and the pool starts another."""

    call_seconds = 0.002

    def __init__(self, actor: Any, node: str) -> None:
        self.actor = actor
        self.node = node
        self.is_lost = False

    def submit(self, task: Task, piece: Any) -> Future[Any]:
        """Send a piece of a task to the actor."""
        from ray.exceptions import RayError, RayTaskError

        def pass_on(call: Future[Any]) -> None:
            outcome = call.exception() or call.result()
            if isinstance(outcome, RayError) and not isinstance(outcome, RayTaskError):
                self.is_lost = True
                outcome = WorkerLostError(type(outcome).__name__)
            if isinstance(outcome, BaseException):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

        if task not in _parcels:
            _parcels[task] = pack(task)
        future: Future[Any] = Future()
        self.actor.perform.remote(_parcels[task], piece).future().add_done_callback(pass_on)
        return future


class RayPool:
    """A thread keeps as many actors as are wanted: `count`, or with None one for each CPU.

    One that has no CPU yet waits for it in Ray, where an autoscaler sees the demand.
    """

    def __init__(self, count: int | None, timeout: float, home: str | None) -> None:
        self._count = count
        self._timeout = timeout
        self._home = home
        self._workers: list[RayWorker] = []
        self._starting: dict[Any, Any] = {}
        self._failure: Exception | None = None
        self._manned_at = time.monotonic()
        self._warned = False
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="evo-pool", daemon=True)

    def workers(self) -> list[RayWorker]:
        """Return the workers that are alive, as far as is known."""
        if self._failure:
            raise self._failure
        alive = [worker for worker in self._workers if not worker.is_lost]
        if alive:
            self._manned_at = time.monotonic()
            self._warned = False
        elif time.monotonic() - self._manned_at > _EMPTY_SECONDS:
            raise InputError(f"The Ray cluster had no free CPU for {_EMPTY_SECONDS // 60} minutes.")
        elif time.monotonic() - self._manned_at > _WARN_SECONDS and not self._warned:
            logging.getLogger("evo").warning("Waiting for a free CPU in the Ray cluster.")
            self._warned = True
        return alive

    def start(self) -> None:
        """Wait for the first worker, and then a little for the others."""
        self._keeper.start()
        while not self.workers():
            time.sleep(0.02)
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while self.workers() and self._starting and time.monotonic() < deadline:
            time.sleep(0.02)

    def close(self) -> None:
        """Have the actors close their tasks, and end them all."""
        import ray

        self._closed.set()
        self._keeper.join(2 * _LOOK_SECONDS)
        with contextlib.suppress(ray.exceptions.RayError):
            alive = [worker.actor for worker in self._workers if not worker.is_lost]
            calls = [actor.close.options(concurrency_group=_CLOSING).remote() for actor in alive]
            if calls:
                ray.wait(calls, num_returns=len(calls), timeout=CLOSE_SECONDS)
        for actor in [*self._starting.values(), *(worker.actor for worker in self._workers)]:
            with contextlib.suppress(ray.exceptions.RayError):
                ray.kill(actor)

    def _keep(self) -> None:
        import ray

        options = {"num_cpus": 1, "scheduling_strategy": "SPREAD", "enable_task_events": False}
        try:
            groups: Any = {"concurrency_groups": {_CLOSING: 1}}  # Ray's annotations lack this key.
            remote: Any = ray.remote(**groups)(actor_class()).options(**options)
            while not self._closed.is_set():
                for worker in [worker for worker in self._workers if worker.is_lost]:
                    ray.kill(worker.actor)  # It may only have been out of reach.
                    self._workers = [other for other in self._workers if other is not worker]
                wanted = self._count or max(int(ray.cluster_resources().get("CPU", 0)), 1)
                for _ in range(wanted - len(self._workers) - len(self._starting)):
                    actor = remote.remote(self._timeout, self._home)
                    self._starting[actor.greet.remote()] = actor
                if self._starting:
                    for greeting in ray.wait(list(self._starting), timeout=_LOOK_SECONDS)[0]:
                        self._take_on(greeting)
                else:
                    self._closed.wait(_LOOK_SECONDS)
        except Exception as error:
            self._failure = error

    def _take_on(self, greeting: Any) -> None:
        import ray

        with contextlib.suppress(ray.exceptions.RayActorError):  # Its node has just gone.
            worker = RayWorker(self._starting[greeting], check_greeting(ray.get(greeting)))
            self._workers = [*self._workers, worker]
        del self._starting[greeting]


@contextlib.contextmanager
def ray_pool(count: int | None, timeout: float, home: str | None = None) -> Iterator[RayPool]:
    """Keep workers for the length of the block. They take `home` as their HOME, if it is given."""
    with contextlib.closing(RayPool(count, timeout, home)) as pool:
        pool.start()
        yield pool
