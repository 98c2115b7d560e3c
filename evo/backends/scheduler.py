"""A backend as its users see it: they hand in pieces of a task, and read the results."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from evo.backends.dispatcher import Dispatcher
from evo.backends.order import Account, Order, Request
from evo.backends.task import Calls, Pool, Task, Worker

_IDLE_SECONDS = 0.02
_CALLS = Calls()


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

    def prepare(self, task: Task) -> None:
        """Have a task prepared on all its cores, so that the first pieces are quick."""
        for _ in self.start(Request(task, pieces=())).results():
            pass

    def start(self, request: Request) -> Order:
        """Have pieces run, while the caller goes on. A piece that is lost or late is run again."""
        self.dispatcher.pool.admit(request.task)
        order = Order(request, self.account)
        self.dispatcher.add(order)
        return order

    def call(self, function: Callable[[], Any]) -> Any:
        """Return what a picklable function gives on a worker. That does not count as playing."""
        aside = self.part(of=self.account.parts)
        ((_, result),) = aside.start(Request(_CALLS, [function])).results()
        return result

    def shares_played(self) -> dict[str, float]:
        """Return, for each kind of worker that has done pieces, its share of their time."""
        seconds = dict(self.account.core_seconds)
        total = sum(seconds.values()) or 1
        return {kind: seconds[kind] / total for kind in sorted(seconds)}


@contextlib.contextmanager
def backend_on(pool: Pool) -> Iterator[Backend]:
    """Deal work to a pool for the length of the block."""
    with contextlib.closing(Dispatcher(pool)) as dispatcher:
        yield Backend(dispatcher)
