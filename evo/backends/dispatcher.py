"""A `Backend` takes jobs. Its dispatcher is a thread that sends their batches to the workers.

Older jobs go first. Within a job, batches whose worker is lost or silent go before fresh ones.
Cores that are still idle then get a copy of any batch that is late, and the first answer counts.
Lateness is never a fault: no worker is ended for it, and it does not count as a loss.
"""

import collections
import contextlib
import dataclasses
import logging
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from evo.backends.gpu import Device
from evo.backends.job import MOST_LOSSES, Account, DeadlyBatchError, Job, SentBatch
from evo.backends.task import CALLS, NotHeldError, Pool, Shared, Task, Worker, WorkerLostError

_TICK_SECONDS = 0.25  # With no event, the pool and the clock are checked this often.
_IDLE_SECONDS = 0.02
_SENDING_SECONDS = 0.01


@dataclasses.dataclass(eq=False)
class _WorkerState:
    """What is known of one worker."""

    busy_cores: int = 0
    prepared: weakref.WeakSet[Task] = dataclasses.field(default_factory=weakref.WeakSet)
    preparing: set[Task] = dataclasses.field(default_factory=set)
    last_task_id: int = 0


@dataclasses.dataclass(eq=False)
class _Call:
    """One call to a worker that is in flight."""

    job: Job
    sent: SentBatch | None
    """None is a warm-up, which prepares the job's task."""
    worker: Worker
    cores: int
    began: float = dataclasses.field(default_factory=time.monotonic)
    warm_up_losses: int = 0
    """Its job's count when it was sent."""
    is_abridged: bool = False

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
        self._calls: set[_Call] = set()
        self._states: weakref.WeakKeyDictionary[Worker, _WorkerState] = weakref.WeakKeyDictionary()
        self._workers: list[Worker] = []
        """The workers that answered in this round."""
        self._suspect_nodes: set[str] = set()
        """The nodes with a silent worker. Idle workers there may be unreachable too."""
        self._total_cores = 0
        self._cores_used: collections.Counter[Account] = collections.Counter()
        self._warnings: set[str] = set()
        self._thread = threading.Thread(target=self._work, name="evo-dispatcher", daemon=True)
        self._thread.start()

    def add(self, job: Job) -> None:
        """Queue a job, and wait a moment for its first batches to go out.

        If the caller went on at once, it would keep the interpreter from this thread.
        """
        sent = threading.Event()

        def take_up() -> None:
            self._jobs.append(job)
            try:
                self._dispatch()
            finally:
                sent.set()

        self._events.put(take_up)
        sent.wait(_SENDING_SECONDS)

    def close(self) -> None:
        """Stop sending batches."""
        self._is_closed = True
        self._events.put(lambda: None)
        self._thread.join()

    def _work(self) -> None:
        while not self._is_closed:
            try:
                self._handle_events()
                self._dispatch()
            except Exception as error:  # The pool has failed, so every job fails.
                for job in self._jobs:
                    job.end(error)

    def _handle_events(self) -> None:
        with contextlib.suppress(Empty):
            self._events.get(timeout=_TICK_SECONDS)()
        while not self._events.empty():
            self._events.get()()

    # Sending.

    def _dispatch(self) -> None:
        self._jobs = [job for job in self._jobs if not job.is_over]
        if not self._jobs or self._is_closed:
            return
        self._workers = list(self.pool.workers())
        self._total_cores = sum(worker.cores for worker in self._workers)
        silent = {call.worker for call in self._calls} - set(self._workers)
        self._suspect_nodes = {worker.node for worker in silent}
        copies = self._review_calls()
        for job in self._jobs:
            if not job.batches:
                self._prepare(job)
            elif job.overdue or job.fresh:
                self._assign(job)
        now = time.monotonic()
        for sent, calls in copies.items():
            first = calls[0]
            if len(calls) == 1 and first.job.is_late(now - first.began):
                self._copy_late(sent, first)

    def _review_calls(self) -> dict[SentBatch, list[_Call]]:
        """Count the cores in use, and mark the batches that only silent workers have as overdue.

        Return the calls to answering workers, for each batch that is still wanted.
        """
        answering = set(self._workers)
        self._cores_used.clear()
        copies = collections.defaultdict(list)
        unanswered = {}
        for call in self._calls:
            if call.worker in answering and (call.is_wanted or call.sent is None):
                self._cores_used[call.job.account] += call.cores
            if call.sent and call.is_wanted and call.worker.is_remote:
                if call.worker in answering:
                    copies[call.sent].append(call)
                else:
                    unanswered[call.sent] = call.job
        for sent, job in unanswered.items():
            if sent not in job.overdue:
                job.overdue.append(sent)
        for job in self._jobs:
            job.overdue = [
                sent for sent in job.overdue if not sent.is_answered and sent not in copies
            ]
        return copies

    def _assign(self, job: Job) -> None:
        """Give a job's waiting batches to free cores, as far as its share goes."""
        for worker in self._free_workers(job):
            if not (job.overdue or job.fresh) or not self._free_cores(job, worker):
                return
            if job.task not in self._state(worker).prepared:
                self._warm_up(job, worker)
                continue
            for sent in list(job.overdue):
                if self._send(job, sent, worker):
                    job.overdue.remove(sent)
            while job.fresh and not job.overdue and (room := self._free_cores(job, worker)):
                self._send(job, job.next_fresh(room), worker)

    def _copy_late(self, sent: SentBatch, late: _Call) -> None:
        """Send a batch to one more worker, if one is idle."""
        others = [worker for worker in self._free_workers(late.job) if worker is not late.worker]
        if not others:
            return
        if late.job.task not in self._state(others[0]).prepared:
            self._warm_up(late.job, others[0])
            return
        # A copy only takes cores that nobody wants, so it may go beyond the job's share.
        self._cores_used[late.job.account] -= late.cores
        self._send(late.job, sent, others[0])

    def _prepare(self, job: Job) -> None:
        """Warm up workers until enough have prepared the job's task. Then end the job."""
        task = job.task
        wanted = job.account.share_of(self._total_cores)
        ready = sum(one.cores for one in self._workers if task in self._state(one).prepared)
        if ready >= wanted:
            job.end()
            return
        coming = sum(one.cores for one in self._workers if task in self._state(one).preparing)
        for worker in self._free_workers(job):
            if ready + coming < wanted and self._warm_up(job, worker):
                coming += worker.cores

    def _free_workers(self, job: Job) -> list[Worker]:
        """Return the workers with a free core.

        The best come first: on a healthy node, with the task prepared and open, and idle.
        """
        task = job.task

        def cost(worker: Worker) -> tuple[bool, bool, bool, int]:
            state = self._state(worker)
            must_prepare = task not in state.prepared and task not in state.preparing
            must_switch = state.last_task_id != id(task)
            is_suspect = worker.node in self._suspect_nodes
            return is_suspect, must_prepare, must_switch, state.busy_cores - worker.cores

        free = [worker for worker in self._workers if self._state(worker).busy_cores < worker.cores]
        return sorted(free, key=cost)

    def _free_cores(self, job: Job, worker: Worker) -> int:
        """Return how many cores of a worker a job may take now."""
        share_left = job.account.share_of(self._total_cores) - self._cores_used[job.account]
        return max(min(worker.cores - self._state(worker).busy_cores, share_left), 0)

    def _state(self, worker: Worker) -> _WorkerState:
        if worker not in self._states:
            self._states[worker] = _WorkerState()
        return self._states[worker]

    def _warm_up(self, job: Job, worker: Worker) -> bool:
        """Ask a worker to prepare a job's task. Return False if it has been asked before."""
        task, state = job.task, self._state(worker)
        if task in state.prepared or task in state.preparing:
            return False
        state.preparing.add(task)
        self._submit(_Call(job, None, worker, cores=1, warm_up_losses=job.warm_up_losses))
        return True

    def _send(self, job: Job, sent: SentBatch, worker: Worker) -> bool:
        """Send a batch to a worker. Return False if that has no room for it."""
        room = self._free_cores(job, worker)
        if not room or (sent.goes_alone and self._state(worker).busy_cores):
            return False
        cores = worker.cores if sent.goes_alone else min(sent.cores, room)
        self._submit(_Call(job, sent, worker, cores, is_abridged=worker.is_remote))
        return True

    def _submit(self, call: _Call) -> None:
        task, state = call.job.task, self._state(call.worker)
        if call.sent:
            shared = call.job.abridged if call.is_abridged else call.job.shared
            future = call.worker.submit(task, call.sent.batch, call.cores, shared)
        else:
            future = call.worker.submit(task, None, call.cores, Shared())
        state.busy_cores += call.cores
        state.last_task_id = id(task)
        self._cores_used[call.job.account] += call.cores
        self._calls.add(call)

        def on_done(future: Future[Any]) -> None:  # Any thread may call it.
            seconds = time.monotonic() - call.began
            self._events.put(lambda: self._receive(call, future, seconds))

        future.add_done_callback(on_done)

    # Receiving.

    def _receive(self, call: _Call, future: Future[Any], seconds: float) -> None:
        job, state, error = call.job, self._state(call.worker), future.exception()
        self._calls.remove(call)
        state.busy_cores -= call.cores
        if call.sent is None:
            state.preparing.discard(job.task)

        if isinstance(error, WorkerLostError):
            self._count_loss(call, error)
        elif isinstance(error, NotHeldError) and call.is_wanted:
            self._submit(_Call(job, call.sent, call.worker, call.cores))
        elif call.sent is None and error is None:
            state.prepared.add(job.task)
            job.warm_up_losses = 0
            self._warn_once(future.result())
        elif error and (call.sent is None or call.is_wanted):
            job.end(error)
        elif call.sent and call.is_wanted:
            job.answer(call.sent, future.result(), call.worker, seconds)

    def _count_loss(self, call: _Call, error: WorkerLostError) -> None:
        for worker, state in self._states.items():
            if worker.node == call.worker.node:  # Idle ones may be lost too: warm them up anew.
                state.prepared.clear()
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
        """Raise KeyboardInterrupt in every thread that waits for it, or for a part of it."""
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
    def device(self) -> Device:
        """What its workers play on. A GPU counts as a worker with one core."""
        return self.dispatcher.pool.device

    @property
    def call_seconds(self) -> float:
        """About what a batch costs beyond its work."""
        return self.workers()[0].call_seconds

    @property
    def is_remote(self) -> bool:
        """Whether results have to travel."""
        return self.workers()[0].is_remote

    def prepare(self, task: Task) -> None:
        """Warm up all its cores for a task, so that the first batches are quick."""
        for _ in self.start(Job(task, batches=())).results():
            pass

    def start(self, job: Job) -> Job:
        """Submit a job, and return at once. A batch that is lost or late is run again."""
        self.dispatcher.pool.admit(job.task)
        job.account = self.account
        self.dispatcher.add(job)
        return job

    def call(self, function: Callable[[], Any]) -> Any:
        """Return what a picklable function gives on a worker. That does not count as playing."""
        uncounted = self.part(of=self.account.parts)
        ((_, result),) = uncounted.start(Job(CALLS, [function])).results()
        return result

    def shares_played(self) -> dict[str, float]:
        """Return, for each kind of worker that has done batches, its share of their time."""
        seconds = dict(self.account.core_seconds)
        total = sum(seconds.values()) or 1
        return {kind: seconds[kind] / total for kind in sorted(seconds)}


@contextlib.contextmanager
def backend_on(pool: Pool) -> Iterator[Backend]:
    """Run jobs on a pool for the length of the block."""
    with contextlib.closing(Dispatcher(pool)) as dispatcher:
        yield Backend(dispatcher)
