"""A `Backend` takes jobs. Its dispatcher is a thread that deals their batches to the workers.

Older jobs go first. Within a job, batches whose worker is lost or silent go before fresh ones.
Cores that are still idle then get a copy of any batch that is late, and the first answer counts.
Lateness is never a fault: no worker is ended for it, and it does not count as a loss.
"""

import collections
import contextlib
import dataclasses
import functools
import logging
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from evo.backends.job import MOST_LOSSES, Account, DeadlyBatchError, Job, SentBatch
from evo.backends.task import Calls, Pool, Shared, Task, Worker, WorkerLostError

_TICK_SECONDS = 0.25  # With no news, this is how often the pool and the clock are looked at.
_IDLE_SECONDS = 0.02
_CALLS = Calls()


@dataclasses.dataclass(eq=False)
class _Status:
    """What is known of one worker."""

    busy_cores: int = 0
    prepared: weakref.WeakSet[Task] = dataclasses.field(default_factory=weakref.WeakSet)
    preparing: set[Task] = dataclasses.field(default_factory=set)
    last_task_id: int = 0


@dataclasses.dataclass(eq=False)
class _Attempt:
    """A batch in flight. None is a warm-up call, which prepares a task on a worker."""

    job: Job
    sent: SentBatch | None
    worker: Worker
    cores: int
    began: float = dataclasses.field(default_factory=time.monotonic)
    warm_up_losses: int = 0
    """Those of its job when it was sent."""

    @property
    def is_wanted(self) -> bool:
        """Whether it is a batch whose result somebody waits for."""
        return self.sent is not None and not self.sent.is_answered and not self.job.is_over


class Dispatcher:
    """Any thread may call `add` and `close`. All else happens in its own thread."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._is_closed = False
        self._jobs: list[Job] = []
        self._calls: set[_Attempt] = set()
        self._statuses: weakref.WeakKeyDictionary[Worker, _Status] = weakref.WeakKeyDictionary()
        self._workers: list[Worker] = []
        """Those that answer, as of this round."""
        self._doubtful_nodes: set[str] = set()
        """Those with a silent worker. Their idle ones are not pinged, and may be cut off too."""
        self._total_cores = 0
        self._cores_used: collections.Counter[Account] = collections.Counter()
        self._warnings: set[str] = set()
        self._thread = threading.Thread(target=self._work, name="evo-dispatcher", daemon=True)
        self._thread.start()

    def add(self, job: Job) -> None:
        """Start dealing a job."""
        self._events.put(lambda: self._jobs.append(job))

    def close(self) -> None:
        """Deal nothing more."""
        self._is_closed = True
        self._events.put(lambda: None)
        self._thread.join()

    def _work(self) -> None:
        while not self._is_closed:
            try:
                self._take_news()
                self._jobs = [job for job in self._jobs if not job.is_over]
                if self._jobs and not self._is_closed:
                    self._deal()
            except Exception as error:  # The pool has failed, and so must all who wait for it.
                for job in self._jobs:
                    job.end(error)

    def _take_news(self) -> None:
        with contextlib.suppress(Empty):
            self._events.get(timeout=_TICK_SECONDS)()
        while not self._events.empty():
            self._events.get()()

    # Dealing.

    def _deal(self) -> None:
        self._workers = list(self.pool.workers())
        self._total_cores = sum(worker.cores for worker in self._workers)
        silent = {call.worker for call in self._calls} - set(self._workers)
        self._doubtful_nodes = {worker.node for worker in silent}
        copies = self._review_calls()
        for job in self._jobs:
            if not job.batches:
                self._prepare(job)
            elif job.overdue or job.fresh:
                self._hand_out(job)
        now = time.monotonic()
        for sent, calls in copies.items():
            first = calls[0]
            if len(calls) == 1 and first.job.is_late(now - first.began):
                self._copy_late(sent, first)

    def _review_calls(self) -> dict[SentBatch, list[_Attempt]]:
        """Count the cores in use, and mark the batches that only silent workers have as overdue.

        Return the calls to answering workers, for each batch that is still wanted.
        """
        answering = set(self._workers)
        self._cores_used.clear()
        copies = collections.defaultdict(list)
        unheard = {}
        for call in self._calls:
            if call.worker in answering and (call.is_wanted or call.sent is None):
                self._cores_used[call.job.account] += call.cores
            if call.sent and call.is_wanted and call.worker.is_remote:
                if call.worker in answering:
                    copies[call.sent].append(call)
                else:
                    unheard[call.sent] = call.job
        for sent, job in unheard.items():
            if sent not in job.overdue:
                job.overdue.append(sent)
        for job in self._jobs:
            job.overdue = [
                sent for sent in job.overdue if not sent.is_answered and sent not in copies
            ]
        return copies

    def _hand_out(self, job: Job) -> None:
        """Give a job's waiting batches to free cores, as far as its share goes."""
        for worker in self._free_workers(job):
            if not (job.overdue or job.fresh) or not self._room(job, worker):
                return
            if not self._has_prepared(worker, job):
                self._warm_up(job, worker)
                continue
            for sent in list(job.overdue):
                if self._send(job, sent, worker):
                    job.overdue.remove(sent)
            while job.fresh and not job.overdue and (room := self._room(job, worker)):
                self._send(job, job.next_fresh(room), worker)

    def _copy_late(self, sent: SentBatch, late: _Attempt) -> None:
        """Send a batch to one more worker, if one is idle."""
        others = [worker for worker in self._free_workers(late.job) if worker is not late.worker]
        if not others:
            return
        if not self._has_prepared(others[0], late.job):
            self._warm_up(late.job, others[0])
            return
        # A copy only takes cores that nobody wants, so it may go beyond the job's share.
        self._cores_used[late.job.account] -= late.cores
        self._send(late.job, sent, others[0])

    def _prepare(self, job: Job) -> None:
        """Warm up workers until enough have prepared the job's task. Then end the job."""
        task = job.task
        wanted = job.account.share_of(self._total_cores)
        ready = sum(one.cores for one in self._workers if task in self._status(one).prepared)
        if ready >= wanted:
            job.end()
            return
        coming = sum(one.cores for one in self._workers if task in self._status(one).preparing)
        for worker in self._free_workers(job):
            if ready + coming < wanted and self._warm_up(job, worker):
                coming += worker.cores

    def _free_workers(self, job: Job) -> list[Worker]:
        """Return the workers with a free core.

        Those on doubtful nodes come last. Otherwise, the less one loses by taking the job on, the
        earlier it comes.
        """
        task = job.task

        def cost(worker: Worker) -> tuple[bool, bool, bool, int]:
            status = self._status(worker)
            must_prepare = task not in status.prepared and task not in status.preparing
            must_switch = status.last_task_id != id(task)
            is_doubtful = worker.node in self._doubtful_nodes
            return is_doubtful, must_prepare, must_switch, status.busy_cores - worker.cores

        free = [
            worker for worker in self._workers if self._status(worker).busy_cores < worker.cores
        ]
        return sorted(free, key=cost)

    def _room(self, job: Job, worker: Worker) -> int:
        """Return how many cores of a worker a job may take now."""
        share_left = job.account.share_of(self._total_cores) - self._cores_used[job.account]
        return max(min(worker.cores - self._status(worker).busy_cores, share_left), 0)

    def _status(self, worker: Worker) -> _Status:
        if worker not in self._statuses:
            self._statuses[worker] = _Status()
        return self._statuses[worker]

    def _has_prepared(self, worker: Worker, job: Job) -> bool:
        return job.task in self._status(worker).prepared

    def _warm_up(self, job: Job, worker: Worker) -> bool:
        """Ask a worker to prepare a job's task. Return False if it has been asked before."""
        task, status = job.task, self._status(worker)
        if task in status.prepared or task in status.preparing:
            return False
        status.preparing.add(task)
        self._call(_Attempt(job, None, worker, cores=1, warm_up_losses=job.warm_up_losses))
        return True

    def _send(self, job: Job, sent: SentBatch, worker: Worker) -> bool:
        """Send a batch to a worker. Return False if that has no room for it."""
        room = self._room(job, worker)
        if not room or (sent.goes_alone and self._status(worker).busy_cores):
            return False
        cores = worker.cores if sent.goes_alone else min(sent.cores, room)
        self._call(_Attempt(job, sent, worker, cores))
        return True

    def _call(self, call: _Attempt) -> None:
        task, status = call.job.task, self._status(call.worker)
        if call.sent:
            future = call.worker.submit(task, call.sent.batch, call.cores, call.job.shared)
        else:
            future = call.worker.submit(task, None, call.cores, Shared())
        status.busy_cores += call.cores
        status.last_task_id = id(task)
        self._cores_used[call.job.account] += call.cores
        self._calls.add(call)
        future.add_done_callback(functools.partial(self._report, call))

    # Answers.

    def _report(self, call: _Attempt, future: Future[Any]) -> None:
        """Pass an answer from whichever thread got it to ours."""
        seconds = time.monotonic() - call.began
        self._events.put(lambda: self._settle(call, future, seconds))

    def _settle(self, call: _Attempt, future: Future[Any], seconds: float) -> None:
        job, status, error = call.job, self._status(call.worker), future.exception()
        self._calls.remove(call)
        status.busy_cores -= call.cores
        if call.sent is None:
            status.preparing.discard(job.task)

        if isinstance(error, WorkerLostError):
            self._count_loss(call, error)
        elif call.sent is None and error is None:
            status.prepared.add(job.task)
            job.warm_up_losses = 0
            self._warn_once(future.result())
        elif error and (call.sent is None or call.is_wanted):
            job.end(error)
        elif call.sent and call.is_wanted:
            job.answer(call.sent, future.result(), call.worker, seconds)

    def _count_loss(self, call: _Attempt, error: WorkerLostError) -> None:
        for worker, status in self._statuses.items():
            if worker.node == call.worker.node:  # Idle ones may have gone with it: ask them first.
                status.prepared.clear()
        job, sent = call.job, call.sent
        if sent is None:
            # Warm-ups that were out together count once, for they may have been on one machine.
            job.warm_up_losses = max(job.warm_up_losses, call.warm_up_losses + 1)
            if job.warm_up_losses == MOST_LOSSES:
                job.end(DeadlyBatchError(None, error))
        elif call.is_wanted:
            sent.losses += 1
            if sent.losses == MOST_LOSSES:
                job.end(DeadlyBatchError(sent.batch, error))
            elif sent not in job.overdue:
                job.overdue.append(sent)

    def _warn_once(self, warning: str) -> None:
        if warning and warning not in self._warnings:
            self._warnings.add(warning)
            logging.getLogger("evo").warning(warning)


@dataclasses.dataclass(frozen=True)
class Backend:
    """A set of workers, or a share of one. Results depend on neither their kind nor number."""

    dispatcher: Dispatcher
    account: Account = dataclasses.field(default_factory=Account)

    def part(self, of: int) -> "Backend":
        """Return a backend that uses one of so many equal parts of the cores."""
        return Backend(self.dispatcher, Account(parts=of, cancelled=self.account.cancelled))

    def cancel(self) -> None:
        """Have all who wait for it, or for a part of it, raise KeyboardInterrupt."""
        self.account.cancelled.set()

    def workers(self) -> Sequence[Worker]:
        """Return the workers of the whole pool, as soon as there is one."""
        while not (workers := self.dispatcher.pool.workers()):
            if self.account.cancelled.is_set():
                raise KeyboardInterrupt
            time.sleep(_IDLE_SECONDS)
        return workers

    def cores(self) -> int:
        """Return how many cores it may use, as soon as there is one."""
        return self.account.share_of(sum(worker.cores for worker in self.workers()))

    def widest_worker(self) -> int:
        """Return the most cores that any one worker has."""
        return max(worker.cores for worker in self.workers())

    @property
    def call_seconds(self) -> float:
        """About what a batch costs beyond its work."""
        return self.workers()[0].call_seconds

    def prepare(self, task: Task) -> None:
        """Have a task prepared on all its cores, so that the first batches are quick."""
        for _ in self.start(Job(task, batches=())).results():
            pass

    def start(self, job: Job) -> Job:
        """Have batches run, while the caller goes on. A batch that is lost or late is run again."""
        self.dispatcher.pool.admit(job.task)
        job.account = self.account
        self.dispatcher.add(job)
        return job

    def call(self, function: Callable[[], Any]) -> Any:
        """Return what a picklable function gives on a worker. That does not count as playing."""
        aside = self.part(of=self.account.parts)
        ((_, result),) = aside.start(Job(_CALLS, [function])).results()
        return result

    def shares_played(self) -> dict[str, float]:
        """Return, for each kind of worker that has done batches, its share of their time."""
        seconds = dict(self.account.core_seconds)
        total = sum(seconds.values()) or 1
        return {kind: seconds[kind] / total for kind in sorted(seconds)}


@contextlib.contextmanager
def backend_on(pool: Pool) -> Iterator[Backend]:
    """Deal work to a pool for the length of the block."""
    with contextlib.closing(Dispatcher(pool)) as dispatcher:
        yield Backend(dispatcher)
