"""Spreads a player's episodes over workers. It knows nothing of evolution."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

import numpy as np

from evo.play.player import Player
from evo.play.stats import StatTable
from games.contract import Array

_BATCH_BYTES = 8 * 2**20
_CALL_SHARE = 0.04
_MAX_ROUNDS = 6
_POLL_SECONDS = 0.2

Batch = tuple[Array | slice, Array | slice]
"""Which genomes, and which seeds."""


class Worker(Protocol):
    """A thread or a process that plays one batch at a time."""

    call_seconds: float
    """About what a batch costs beyond its episodes."""

    def submit(self, player: Player, genomes: Array, seeds: Array) -> Future[Array]:
        """Start `player.play(genomes, seeds)`."""


@dataclasses.dataclass(frozen=True)
class Backend:
    """A set of workers. Results depend neither on their kind nor on their number."""

    name: str
    workers: Sequence[Worker]
    cancelled: threading.Event = dataclasses.field(default_factory=threading.Event)
    """Set it to make `play` raise KeyboardInterrupt, in threads that signals do not reach."""
    _seconds: dict[tuple[int, int], float] = dataclasses.field(default_factory=dict, init=False)
    """How long the last call took, for each number of genomes and seeds."""

    def split(self, parts: int) -> list["Backend"]:
        """Return backends of equal size that share no worker."""
        size = len(self.workers) // parts
        shares = [self.workers[part * size : (part + 1) * size] for part in range(parts)]
        return [dataclasses.replace(self, workers=share) for share in shares]

    def prepare(self, player: Player) -> None:
        """Compile once here, then have every worker load the result."""
        player.prepare()
        nothing = (np.zeros((0, player.genes)), np.zeros(0))
        for future in [worker.submit(player, *nothing) for worker in self.workers]:
            future.result()

    def play(
        self,
        player: Player,
        genomes: Array,
        seeds: Array,
        progress: Callable[[int], None] | None = None,
    ) -> StatTable:
        """Play each genome (genomes, genes) on each seed.

        `progress` is told the number of episodes in each batch that ends, and 0 while none does.
        """
        shape, began = (len(genomes), len(seeds)), time.perf_counter()
        values = np.empty((*shape, player.game.measures))
        batches = cut(genomes, len(seeds), len(self.workers), self._rounds(shape), bool(progress))
        idle = list(self.workers)
        running: dict[Future[Array], tuple[Worker, Batch]] = {}
        while True:
            while idle and (batch := next(batches, None)):
                worker = idle.pop()
                running[worker.submit(player, genomes[batch[0]], seeds[batch[1]])] = worker, batch
            if not running:
                self._seconds[shape] = time.perf_counter() - began
                return StatTable(player.game.stats, values)
            done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            if self.cancelled.is_set():
                raise KeyboardInterrupt
            if progress and not done:
                progress(0)
            for future in done:
                worker, batch = running.pop(future)
                values[batch] = result = future.result()
                idle.append(worker)
                if progress:
                    progress(result.shape[0] * result.shape[1])

    def _rounds(self, shape: tuple[int, int]) -> int:
        """Return how many batches each worker can be sent before the sending costs too much."""
        seconds = self._seconds.get(shape, math.inf)
        affordable = int(min(seconds * _CALL_SHARE / self.workers[0].call_seconds, _MAX_ROUNDS))
        return max(affordable, 1) if len(self.workers) > 1 else 1


def cut(genomes: Array, seeds: int, workers: int, rounds: int, fine: bool) -> Iterator[Batch]:
    """Yield batches that cover every episode once.

    Each round deals half of what is left, but for the last two, which deal four fifths and the
    rest. So the workers finish together. Genomes are dealt in shuffled order, since the fit ones
    come first and play longest. If they are too few, the seeds are dealt instead. `fine` keeps
    every batch small.
    """
    by_seed = len(genomes) < min(seeds, 4 * workers)
    left = np.random.default_rng(0).permutation(seeds if by_seed else len(genomes))
    largest = len(left) if by_seed else _BATCH_BYTES // max(genomes[:1].nbytes, 1)
    largest = max(min(largest, len(left) // 100) if fine else largest, 1)
    while len(left):
        size = math.ceil(len(left) * {1: 1.0, 2: 0.8}.get(rounds, 0.5) / workers)
        if size <= largest:
            rounds -= 1
        for _ in range(workers):
            part, left = np.split(left, [min(size, largest)])
            if len(part):
                yield (slice(None), part) if by_seed else (part, slice(None))
