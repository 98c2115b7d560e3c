"""Keeps Ray actors on whatever nodes there are now."""

import collections
import contextlib
import logging
import threading
import time
from typing import Any, NamedTuple

from evo.backends.gpu import Device
from evo.backends.ray.actor import actor_class, check_gpu, check_versions
from evo.backends.ray.internals import on_node
from evo.backends.ray.placement import Demand, Place, choose_places, cluster_has, free_on_nodes
from evo.backends.ray.workers import CONTROL, RayWorker, packed
from evo.backends.task import CLOSE_SECONDS, Task
from games.core.errors import InputError

_TICK_SECONDS = 0.25
_POLL_SECONDS = 1  # How often the cluster is asked for what is free.
_QUIET_SECONDS = 0.75  # A busy actor is pinged after so long without an answer,
_MOST_PINGS_A_SECOND = 100  # or later in a pool so large that this would be too many.
_STRAGGLER_SECONDS = 10  # How long a start waits for further workers, once it has one.
_WARN_SECONDS = 20  # How long a pool may have no worker before it says so,
_EMPTY_SECONDS = 600  # and before it gives up.
_MOST_SPARES = 2


class _Starting(NamedTuple):
    actor: Any
    place: Place
    is_spare: bool


class RayPool:
    """A thread keeps as many actors as are wanted, and pings them.

    If none does, it starts a spare on the driver's node. That needs no free CPU, since the silent
    actors still hold theirs. It is ended when another actor answers again. Actors with GPUs get no
    spare, for it would have no GPU.

    Args:
        cores: How many CPUs or GPUs to keep. An autoscaler is shown those that are missing. None
            keeps all that are free, and asks for one only if there is none.
        timeout: How long a batch may go without progress.
        cores_each: The most CPUs for one actor. None allows a whole node.
        home: The home folder for the actors, if it is not that of their node.
        device: With "gpu", each actor holds one GPU, and no CPU.
    """

    def __init__(
        self,
        cores: int | None,
        timeout: float,
        cores_each: int | None,
        home: str | None = None,
        device: Device = "cpu",
    ) -> None:
        self.device = device
        self._resource = device.upper()
        self._cores = cores
        self._timeout = timeout
        self._cores_each = 1 if device == "gpu" else cores_each
        self._home = home
        self._workers: list[RayWorker] = []
        self._spares: list[RayWorker] = []
        self._starting: dict[Any, _Starting] = {}
        """By the reference to its first call, each actor that has not answered that yet."""
        self._demand = Demand(self._resource)
        self._failure: Exception | None = None
        self._had_worker_at = self._answered_at = time.monotonic()
        self._warned = False
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def workers(self) -> list[RayWorker]:
        """Return the workers that answer, as far as is known."""
        if self._failure:
            raise self._failure
        return _answering(self._workers) or _answering(self._spares)

    def admit(self, task: Task) -> None:
        """Raise InputError if a task cannot be packed."""
        packed(task)

    def start(self) -> None:
        """Wait for the first worker, and then a little for the others. Ray must be connected."""
        with self._lock:
            if not self._closed.is_set():
                self._had_worker_at = self._answered_at = time.monotonic()
                self._thread = threading.Thread(target=self._maintain, name="evo-pool", daemon=True)
                self._thread.start()
        if self.device == "gpu" and not cluster_has("GPU"):
            self._warned = True
            logging.getLogger("evo").warning(
                f"The Ray cluster has no GPU. Waiting up to {_EMPTY_SECONDS // 60} minutes for a "
                "node with one. To play on the CPU, add device=cpu."
            )
        while not self.workers():
            time.sleep(0.02)
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while self.workers() and self._starting and time.monotonic() < deadline:
            time.sleep(0.02)

    def close(self) -> None:
        """Have the actors close their tasks, and end them all. Any thread may call it."""
        with self._lock:
            self._closed.set()
            self._failure = InputError("The Ray workers have been stopped.")
        if self._thread is None:
            return
        import ray

        self._thread.join(2 * _POLL_SECONDS)
        workers = [*self._workers, *self._spares]
        with contextlib.suppress(ray.exceptions.RayError):
            closers = [worker.actor.close for worker in _answering(workers)]
            calls = [close.options(concurrency_group=CONTROL).remote() for close in closers]
            if calls:
                ray.wait(calls, num_returns=len(calls), timeout=CLOSE_SECONDS)
            self._demand.ask_for(0)
            for starting in list(self._starting.values()):
                ray.kill(starting.actor)
        for worker in workers:
            worker.end()

    def _maintain(self) -> None:
        import ray

        try:
            groups: Any = {"concurrency_groups": {CONTROL: 1}}  # Ray's annotations lack this key.
            remote_class: Any = ray.remote(**groups)(actor_class())
            polled_at = -float("inf")
            while not self._closed.is_set():
                self._workers = _without_lost(self._workers)
                self._spares = _without_lost(self._spares)
                if time.monotonic() - polled_at > _POLL_SECONDS:
                    self._add_actors(remote_class)
                    polled_at = time.monotonic()
                self._ping()
                if self.device == "cpu":
                    self._keep_spare(remote_class)
                self._report_waiting()
                self._add_started()
        except Exception as error:
            self._failure = error

    def _add_actors(self, remote_class: Any) -> None:
        if self._demand.has_been_granted_any():
            self._demand.ask_for(0)  # The next poll finds those free.
            return
        held: collections.Counter[str] = collections.Counter()
        coming = [one.place for one in self._starting.values() if not one.is_spare]
        for node, cores in [*coming, *((one.node, one.cores) for one in self._workers)]:
            held[node] += cores
        is_full = self._cores is not None and held.total() >= self._cores
        free = {} if is_full else free_on_nodes(self._resource, held)
        places = choose_places(free, held, self._cores, self._cores_each)
        for place in places:
            self._start_actor(remote_class, place, is_spare=False)
        if not places and not coming:  # Or the demand might be met before those actors are.
            self._demand.ask_for(max((self._cores or 1) - held.total(), 0))

    def _start_actor(self, remote_class: Any, place: Place, is_spare: bool) -> None:
        has_gpu = self.device == "gpu"
        actor = remote_class.options(
            num_cpus=0 if is_spare or has_gpu else place.cores,
            num_gpus=int(has_gpu),
            max_concurrency=place.cores,
            scheduling_strategy=on_node(place.node),
            enable_task_events=False,
        ).remote(self._timeout, place.cores, self._home, self.device)
        self._starting[actor.start_up.remote()] = _Starting(actor, place, is_spare)

    def _add_started(self) -> None:
        """Wait a moment, and make workers of the actors that start meanwhile."""
        import ray

        if not self._starting:
            self._closed.wait(_TICK_SECONDS)
            return
        replies = list(self._starting)
        for reply in ray.wait(replies, num_returns=len(replies), timeout=_TICK_SECONDS)[0]:
            actor, place, is_spare = self._starting[reply]
            no_longer_there = (ray.exceptions.RayActorError, ray.exceptions.ActorUnschedulableError)
            with contextlib.suppress(*no_longer_there):
                facts = ray.get(reply)
                worker = RayWorker(actor, check_versions(facts), place.cores, check_gpu(facts))
                if is_spare:
                    self._spares = [*self._spares, worker]
                else:
                    self._workers = [*self._workers, worker]
            del self._starting[reply]

    def _ping(self) -> None:
        workers = [*self._workers, *self._spares]
        for worker in workers:
            worker.ping_after(max(_QUIET_SECONDS, len(workers) / _MOST_PINGS_A_SECOND))

    def _keep_spare(self, remote_class: Any) -> None:
        import ray

        if _answering(self._workers):
            for spare in self._spares:
                if not spare.is_busy:
                    spare.end()
            return
        is_coming = any(one.is_spare for one in self._starting.values())
        is_needed = self._workers and not _answering(self._spares) and not is_coming
        if is_needed and len(self._spares) < _MOST_SPARES:
            here = ray.get_runtime_context().get_node_id()
            cores = max((one.cores for one in self._workers if one.node == here), default=1)
            self._start_actor(remote_class, Place(here, cores), is_spare=True)

    def _report_waiting(self) -> None:
        """Warn when no worker has answered for a while. Give up only if there is none at all."""
        now, workers = time.monotonic(), [*self._workers, *self._spares]
        if workers:
            self._had_worker_at = now
        if _answering(workers):
            self._answered_at = now
            self._warned = False
        elif now - self._had_worker_at > _EMPTY_SECONDS:
            minutes = _EMPTY_SECONDS // 60
            raise InputError(f"The Ray cluster had no free {self._resource} for {minutes} minutes.")
        elif now - self._answered_at > _WARN_SECONDS and not self._warned:
            awaited = (
                "a Ray worker to answer"
                if workers
                else f"a free {self._resource} in the Ray cluster"
            )
            logging.getLogger("evo").warning(f"Waiting for {awaited}.")
            self._warned = True


def _answering(workers: list[RayWorker]) -> list[RayWorker]:
    return [worker for worker in workers if not worker.is_lost and not worker.is_silent]


def _without_lost(workers: list[RayWorker]) -> list[RayWorker]:
    """End the actors that count as lost, which may only have been out of reach. Return the rest."""
    kept = []
    for worker in workers:
        if worker.is_lost:
            worker.end()
        else:
            kept.append(worker)
    return kept
