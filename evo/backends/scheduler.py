"""Deals the pieces of a task to workers, which may come and go."""

import dataclasses
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

from evo.backends.task import Task, Worker, WorkerLostError

MOST_LOSSES = 4
"""A piece is given up once so many workers have died with it."""

_CALL_SHARE = 0.04  # The share of a task's time that may go to sending its pieces.
_WORKERS_PER_CALL = 8  # About how many calls the driver can send while one of them is on its way.
_POLL_SECONDS = 0.2
_IDLE_SECONDS = 0.01


class DeadlyPieceError(Exception):
    """Every worker that was given one piece has died."""

    def __init__(self, piece: Any, cause: WorkerLostError) -> None:
        super().__init__(str(cause))
        self.piece = piece


class _Attempt(NamedTuple):
    number: int
    piece: Any
    losses: int


class _Greeting(NamedTuple):
    """The call that prepares a task on a worker."""

    task: Task
    answer: Future[Any]


@dataclasses.dataclass
class Backend:
    """A set of workers. Results depend neither on their kind nor on their number."""

    name: str
    pool: Callable[[], Sequence[Worker]]
    """Gives the workers that there are now."""
    share: tuple[int, int] = (0, 1)
    """Which part of the pool it uses, and of how many."""
    cancelled: threading.Event = dataclasses.field(default_factory=threading.Event)
    """Set it to make `run` raise KeyboardInterrupt, in threads that signals do not reach."""
    warned_of: dict[str, object] = dataclasses.field(default_factory=dict)
    """The warnings that tasks have given. The parts of a `split` share them, so each comes once."""

    def __post_init__(self) -> None:
        self.nodes: set[str] = set()
        """The machines that have worked for it."""
        self._greetings: dict[Worker, _Greeting] = {}

    @property
    def workers(self) -> Sequence[Worker]:
        """Its share of the pool, as that is now."""
        part, parts = self.share
        pool = self.pool()
        if size := len(pool) // parts:
            return pool[part * size : (part + 1) * size]
        return [pool[part % len(pool)]] if pool else []

    def split(self, parts: int) -> list["Backend"]:
        """Return backends of equal size. They share no worker, as long as there are enough."""
        return [dataclasses.replace(self, share=(part, parts)) for part in range(parts)]

    def wait_for_workers(self) -> Sequence[Worker]:
        """Return the workers, as soon as there is one."""
        while not (workers := self.workers):
            self._wait([])
        return workers

    def affordable_calls(self, seconds: float) -> float:
        """Return how many pieces each worker can be sent in `seconds` at little cost."""
        workers = self.wait_for_workers()
        if len(workers) == 1:
            return 1
        cost = workers[0].call_seconds * max(len(workers) / _WORKERS_PER_CALL, 1)
        return seconds * _CALL_SHARE / cost

    def prepare(self, task: Task) -> None:
        """Have every worker prepare a task, so that its first piece is quick."""
        while len(self._ready(task)) < max(len(self.workers), 1):
            self._wait([])

    def run(
        self, task: Task, pieces: Iterable[Any], on_wait: Callable[[], None] | None = None
    ) -> Iterator[tuple[int, Any]]:
        """Run every piece, and yield each one's number and result as it ends.

        A piece is taken from `pieces` only when it is next, and one that is lost is run again.
        `on_wait` is called several times a second. Raise DeadlyPieceError if a piece is given up.
        """
        fresh = (_Attempt(number, piece, losses=0) for number, piece in enumerate(pieces))
        lost: list[_Attempt] = []
        running: dict[Future[Any], tuple[Worker, _Attempt]] = {}
        upcoming = next(fresh, None)
        while upcoming or lost or running:
            busy = {worker for worker, _ in running.values()}
            for worker in self._ready(task) if upcoming or lost else ():
                if worker in busy:
                    continue
                if lost:
                    attempt = lost.pop()
                    running[worker.submit(task, attempt.piece)] = worker, attempt
                elif upcoming:
                    running[worker.submit(task, upcoming.piece)] = worker, upcoming
                    upcoming = next(fresh, None)
            for future in self._wait(list(running)):
                worker, attempt = running.pop(future)
                try:
                    result = future.result()
                except WorkerLostError as error:
                    if attempt.losses + 1 == MOST_LOSSES:
                        raise DeadlyPieceError(attempt.piece, error) from None
                    lost.append(attempt._replace(losses=attempt.losses + 1))
                    self._greetings.clear()  # Idle workers may have gone with it: ask them first.
                else:
                    self.nodes.add(worker.node)
                    yield attempt.number, result
            if on_wait:
                on_wait()

    def _ready(self, task: Task) -> list[Worker]:
        """Return the workers that have prepared a task, and ask each of the others to."""
        earlier = self._greetings
        self._greetings = {}
        ready = []
        for worker in self.workers:
            greeting = earlier.get(worker)
            if greeting is None or greeting.task is not task:
                greeting = _Greeting(task, worker.submit(task, None))
            self._greetings[worker] = greeting
            answer = greeting.answer
            if answer.done() and not isinstance(answer.exception(), WorkerLostError):
                if warning := answer.result():  # It raises what the task raised.
                    self._warn_once(warning)
                ready.append(worker)
        return ready

    def _warn_once(self, warning: str) -> None:
        claim = object()
        if self.warned_of.setdefault(warning, claim) is claim:  # Of several threads, one wins.
            logging.getLogger("evo").warning(warning)

    def _wait(self, running: list[Future[Any]]) -> list[Future[Any]]:
        """Wait a moment for a piece or a greeting, and return the pieces that have ended."""
        greetings = [one.answer for one in self._greetings.values() if not one.answer.done()]
        if running or greetings:
            wait([*running, *greetings], _POLL_SECONDS, FIRST_COMPLETED)
        else:
            time.sleep(_IDLE_SECONDS)
        if self.cancelled.is_set():
            raise KeyboardInterrupt
        return [future for future in running if future.done()]
