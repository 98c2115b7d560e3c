"""A thread that deals the pieces of all orders to a pool's workers, which may come and go.

Older orders go first. Within an order, pieces whose worker is lost or silent go before fresh ones.
Cores that are still idle then get a copy of any piece that is late, and the first answer counts.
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
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from evo.backends.order import MOST_LOSSES, Account, DeadlyPieceError, Lot, Order
from evo.backends.task import Pool, Shared, Task, Worker, WorkerLostError

_TICK_SECONDS = 0.25  # With no news, this is how often the pool and the clock are looked at.


@dataclasses.dataclass(eq=False)
class _Seat:
    """What is known of one worker."""

    busy_cores: int = 0
    prepared: weakref.WeakSet[Task] = dataclasses.field(default_factory=weakref.WeakSet)
    preparing: set[Task] = dataclasses.field(default_factory=set)
    last_task_id: int = 0


@dataclasses.dataclass(eq=False)
class _Call:
    """A lot on its way, or with None a greeting: the call that prepares a task on a worker."""

    order: Order
    lot: Lot | None
    worker: Worker
    cores: int
    began: float = dataclasses.field(default_factory=time.monotonic)
    greeting_losses: int = 0
    """Those of its order when it was sent."""

    @property
    def is_wanted(self) -> bool:
        """Whether it is a lot whose result somebody waits for."""
        return self.lot is not None and not self.lot.is_answered and not self.order.is_over


class Dispatcher:
    """Any thread may call `add` and `close`. All else happens in its own thread."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._is_closed = False
        self._orders: list[Order] = []
        self._calls: set[_Call] = set()
        self._seats: weakref.WeakKeyDictionary[Worker, _Seat] = weakref.WeakKeyDictionary()
        self._workers: list[Worker] = []
        """Those that answer, as of this round."""
        self._doubtful_nodes: set[str] = set()
        """Those with a silent worker. Their idle ones are not pinged, and may be cut off too."""
        self._total_cores = 0
        self._cores_used: collections.Counter[Account] = collections.Counter()
        self._warnings: set[str] = set()
        self._thread = threading.Thread(target=self._work, name="evo-dispatcher", daemon=True)
        self._thread.start()

    def add(self, order: Order) -> None:
        """Start dealing an order."""
        self._events.put(lambda: self._orders.append(order))

    def close(self) -> None:
        """Deal nothing more."""
        self._is_closed = True
        self._events.put(lambda: None)
        self._thread.join()

    def _work(self) -> None:
        while not self._is_closed:
            try:
                self._take_news()
                self._orders = [order for order in self._orders if not order.is_over]
                if self._orders and not self._is_closed:
                    self._deal()
            except Exception as error:  # The pool has failed, and so must all who wait for it.
                for order in self._orders:
                    order.end(error)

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
        for order in self._orders:
            if not order.request.pieces:
                self._prepare(order)
            elif order.overdue or order.fresh:
                self._hand_out(order)
        now = time.monotonic()
        for lot, calls in copies.items():
            first = calls[0]
            if len(calls) == 1 and first.order.is_late(now - first.began):
                self._copy_late(lot, first)

    def _review_calls(self) -> dict[Lot, list[_Call]]:
        """Count the cores in use, and mark the lots that only silent workers have as overdue.

        Return the calls to answering workers, for each lot that is still wanted.
        """
        answering = set(self._workers)
        self._cores_used.clear()
        copies = collections.defaultdict(list)
        unheard = {}
        for call in self._calls:
            if call.worker in answering and (call.is_wanted or call.lot is None):
                self._cores_used[call.order.account] += call.cores
            if call.lot and call.is_wanted and call.worker.is_remote:
                if call.worker in answering:
                    copies[call.lot].append(call)
                else:
                    unheard[call.lot] = call.order
        for lot, order in unheard.items():
            if lot not in order.overdue:
                order.overdue.append(lot)
        for order in self._orders:
            order.overdue = [
                lot for lot in order.overdue if not lot.is_answered and lot not in copies
            ]
        return copies

    def _hand_out(self, order: Order) -> None:
        """Give an order's waiting pieces to free cores, as far as its share goes."""
        for worker in self._free_workers(order):
            if not (order.overdue or order.fresh) or not self._room(order, worker):
                return
            if not self._has_prepared(worker, order):
                self._greet(order, worker)
                continue
            for lot in list(order.overdue):
                if self._send(order, lot, worker):
                    order.overdue.remove(lot)
            while order.fresh and not order.overdue and (room := self._room(order, worker)):
                self._send(order, order.next_fresh(room), worker)

    def _copy_late(self, lot: Lot, late: _Call) -> None:
        """Send a lot to one more worker, if one is idle."""
        others = [worker for worker in self._free_workers(late.order) if worker is not late.worker]
        if not others:
            return
        if not self._has_prepared(others[0], late.order):
            self._greet(late.order, others[0])
            return
        # A copy only takes cores that nobody wants, so it may go beyond the order's share.
        self._cores_used[late.order.account] -= late.cores
        self._send(late.order, lot, others[0])

    def _prepare(self, order: Order) -> None:
        """Greet workers until enough have prepared the order's task. Then end the order."""
        task = order.request.task
        wanted = order.account.share_of(self._total_cores)
        ready = sum(one.cores for one in self._workers if task in self._seat(one).prepared)
        if ready >= wanted:
            order.end()
            return
        coming = sum(one.cores for one in self._workers if task in self._seat(one).preparing)
        for worker in self._free_workers(order):
            if ready + coming < wanted and self._greet(order, worker):
                coming += worker.cores

    def _free_workers(self, order: Order) -> list[Worker]:
        """Return the workers with a free core.

        Those on doubtful nodes come last. Otherwise, the less one loses by taking the order on, the
        earlier it comes.
        """
        task = order.request.task

        def cost(worker: Worker) -> tuple[bool, bool, bool, int]:
            seat = self._seat(worker)
            must_prepare = task not in seat.prepared and task not in seat.preparing
            must_switch = seat.last_task_id != id(task)
            is_doubtful = worker.node in self._doubtful_nodes
            return is_doubtful, must_prepare, must_switch, seat.busy_cores - worker.cores

        free = [worker for worker in self._workers if self._seat(worker).busy_cores < worker.cores]
        return sorted(free, key=cost)

    def _room(self, order: Order, worker: Worker) -> int:
        """Return how many cores of a worker an order may take now."""
        share_left = order.account.share_of(self._total_cores) - self._cores_used[order.account]
        return max(min(worker.cores - self._seat(worker).busy_cores, share_left), 0)

    def _seat(self, worker: Worker) -> _Seat:
        if worker not in self._seats:
            self._seats[worker] = _Seat()
        return self._seats[worker]

    def _has_prepared(self, worker: Worker, order: Order) -> bool:
        return order.request.task in self._seat(worker).prepared

    def _greet(self, order: Order, worker: Worker) -> bool:
        """Ask a worker to prepare an order's task. Return False if it has been asked before."""
        task, seat = order.request.task, self._seat(worker)
        if task in seat.prepared or task in seat.preparing:
            return False
        seat.preparing.add(task)
        self._call(_Call(order, None, worker, cores=1, greeting_losses=order.greeting_losses))
        return True

    def _send(self, order: Order, lot: Lot, worker: Worker) -> bool:
        """Send a lot to a worker. Return False if that has no room for it."""
        room = self._room(order, worker)
        if not room or (lot.goes_alone and self._seat(worker).busy_cores):
            return False
        cores = worker.cores if lot.goes_alone else min(lot.cores, room)
        self._call(_Call(order, lot, worker, cores))
        return True

    def _call(self, call: _Call) -> None:
        task, seat = call.order.request.task, self._seat(call.worker)
        if call.lot:
            future = call.worker.submit(task, call.lot.piece, call.cores, call.order.shared)
        else:
            future = call.worker.submit(task, None, call.cores, Shared())
        seat.busy_cores += call.cores
        seat.last_task_id = id(task)
        self._cores_used[call.order.account] += call.cores
        self._calls.add(call)
        future.add_done_callback(functools.partial(self._report, call))

    # Answers.

    def _report(self, call: _Call, future: Future[Any]) -> None:
        """Pass an answer from whichever thread got it to ours."""
        seconds = time.monotonic() - call.began
        self._events.put(lambda: self._settle(call, future, seconds))

    def _settle(self, call: _Call, future: Future[Any], seconds: float) -> None:
        order, seat, error = call.order, self._seat(call.worker), future.exception()
        self._calls.remove(call)
        seat.busy_cores -= call.cores
        if call.lot is None:
            seat.preparing.discard(order.request.task)

        if isinstance(error, WorkerLostError):
            self._count_loss(call, error)
        elif call.lot is None and error is None:
            seat.prepared.add(order.request.task)
            order.greeting_losses = 0
            self._warn_once(future.result())
        elif error and (call.lot is None or call.is_wanted):
            order.end(error)
        elif call.lot and call.is_wanted:
            order.answer(call.lot, future.result(), call.worker, seconds)

    def _count_loss(self, call: _Call, error: WorkerLostError) -> None:
        for worker, seat in self._seats.items():
            if worker.node == call.worker.node:  # Idle ones may have gone with it: ask them first.
                seat.prepared.clear()
        order, lot = call.order, call.lot
        if lot is None:
            # Greetings that were out together count once, for they may have been on one machine.
            order.greeting_losses = max(order.greeting_losses, call.greeting_losses + 1)
            if order.greeting_losses == MOST_LOSSES:
                order.end(DeadlyPieceError(None, error))
        elif call.is_wanted:
            lot.losses += 1
            if lot.losses == MOST_LOSSES:
                order.end(DeadlyPieceError(lot.piece, error))
            elif lot not in order.overdue:
                order.overdue.append(lot)

    def _warn_once(self, warning: str) -> None:
        if warning and warning not in self._warnings:
            self._warnings.add(warning)
            logging.getLogger("evo").warning(warning)
