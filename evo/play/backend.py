"""Spreads a player's episodes over workers, which may come and go. It knows no evolution."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

import numpy as np

from evo.play.batches import Batch, cut
from evo.play.guard import PlayError
from evo.play.player import Player
from evo.play.stats import StatTable
from games.contract import Array

_CALL_SHARE = 0.04
_POLL_SECONDS = 0.2
_MOST_LOSSES = 4
_WORKERS_PER_CALL = 8  # About how many calls the driver can send while one of them is on its way.


class WorkerLostError(Exception):
    """A worker, or its machine, is gone."""


class Worker(Protocol):
    """A thread or a process that plays one batch at a time."""

    call_seconds: float
    """About what a batch costs beyond its episodes."""
    node: str

    def submit(self, player: Player, genomes: Array, seeds: Array) -> Future[Array]:
        """Start `play_guarded`. The future may also raise WorkerLostError."""


@dataclasses.dataclass
class Backend:
    """A set of workers. Results depend neither on their kind nor on their number."""

    name: str
    pool: Callable[[], Sequence[Worker]]
    """Gives the workers that there are now."""
    share: tuple[int, int] = (0, 1)
    """Which part of the pool it uses, and of how many."""
    cancelled: threading.Event = dataclasses.field(default_factory=threading.Event)
    """Set it to make `play` raise KeyboardInterrupt, in threads that signals do not reach."""

    def __post_init__(self) -> None:
        self.nodes: set[str] = set()
        """The machines that have played for it."""
        self._seconds: dict[tuple[int, int], float] = {}  # of the last call of each shape
        self._warming: dict[Worker, tuple[Player, Future[Array]]] = {}

    @property
    def workers(self) -> Sequence[Worker]:
        (part, parts), pool = self.share, self.pool()
        if size := len(pool) // parts:
            return pool[part * size : (part + 1) * size]
        return [pool[part % len(pool)]] if pool else []

    def split(self, parts: int) -> list["Backend"]:
        """Return backends of equal size. They share no worker, as long as there are enough."""
        return [dataclasses.replace(self, share=(part, parts)) for part in range(parts)]

    def prepare(self, player: Player) -> None:
        """Have every worker compile the player or load it, so that the first call is quick."""
        while len(self._ready(player)) < max(len(self.workers), 1):
            self._wait([])

    def play(
        self,
        player: Player,
        genomes: Array,
        seeds: Array,
        progress: Callable[[int], None] | None = None,
    ) -> StatTable:
        """Play each genome (genomes, genes) on each seed. A batch that is lost is played again.

        `progress` is told the number of episodes in each batch that ends, and 0 while none does.
        """
        shape, began = (len(genomes), len(seeds)), time.perf_counter()
        while not (workers := self.workers):
            self._wait([])
        batches = cut(
            genomes, len(seeds), len(workers), self._calls(shape, workers), bool(progress)
        )
        waiting = [(batch, 0) for batch in batches][::-1]
        running: dict[Future[Array], tuple[Worker, Batch, int]] = {}
        values = np.empty((*shape, player.game.measures))
        while waiting or running:
            busy = {worker for worker, _, _ in running.values()}
            for worker in self._ready(player) if waiting else ():
                if waiting and worker not in busy:
                    batch, losses = waiting.pop()
                    future = worker.submit(player, genomes[batch.genomes], seeds[batch.seeds])
                    running[future] = worker, batch, losses
            played = 0
            for future in self._wait(list(running)):
                worker, batch, losses = running.pop(future)
                try:
                    values[batch.genomes, batch.seeds] = result = future.result()
                except WorkerLostError as error:
                    if losses + 1 == _MOST_LOSSES:
                        raise _deadly(genomes[batch.genomes], seeds[batch.seeds], error) from None
                    waiting.append((batch, losses + 1))
                    self._warming.clear()  # Idle workers may have gone with it: ask them first.
                else:
                    played += result.shape[0] * result.shape[1]
                    self.nodes.add(worker.node)
            if progress:
                progress(played)
        self._seconds[shape] = time.perf_counter() - began
        return StatTable(player.game.stats, values)

    def _ready(self, player: Player) -> list[Worker]:
        """Return the workers that have answered an empty batch. Send one to each newcomer."""
        ready, before, self._warming = [], self._warming, {}
        for worker in self.workers:
            known, future = before.get(worker, (None, None))
            if future is None or known is not player:
                future = worker.submit(player, np.zeros((0, player.genes)), np.zeros(0))
            self._warming[worker] = player, future
            if future.done() and not isinstance(future.exception(), WorkerLostError):
                future.result()
                ready.append(worker)
        return ready

    def _wait(self, running: list[Future[Array]]) -> list[Future[Array]]:
        """Wait a moment for a batch or a newcomer, and return the batches that have ended."""
        futures = [*running, *(f for _, f in self._warming.values() if not f.done())]
        if futures:
            wait(futures, _POLL_SECONDS, FIRST_COMPLETED)
        else:
            time.sleep(0.01)
        if self.cancelled.is_set():
            raise KeyboardInterrupt
        return [future for future in running if future.done()]

    def _calls(self, shape: tuple[int, int], workers: Sequence[Worker]) -> float:
        """Return how many batches each worker can be sent before the sending costs too much."""
        cost = workers[0].call_seconds * max(len(workers) / _WORKERS_PER_CALL, 1)
        return self._seconds.get(shape, math.inf) * _CALL_SHARE / cost if workers[1:] else 1


def _deadly(genomes: Array, seeds: Array, error: WorkerLostError) -> PlayError:
    problem = (
        f"{_MOST_LOSSES} workers died on one batch, with seeds {', '.join(map(str, seeds[:8]))}: "
        f"{error}. The game may crash its process, or run out of memory. Try backend=local."
    )
    return PlayError(problem, [], genomes[0] if len(genomes) == 1 else None, None)
