"""Spreads a player's episodes over workers. It knows nothing of evolution."""

import dataclasses
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

import numpy as np

from evo.play.player import Player
from evo.play.stats import StatTable
from games.contract import Array

_BATCH_BYTES = 8 * 2**20
_POLL_SECONDS = 0.2


class Worker(Protocol):
    """A thread or a process that plays one batch at a time."""

    def submit(self, player: Player, genomes: Array, seeds: Array) -> Future[Array]:
        """Start `player.play(genomes, seeds)`."""


@dataclasses.dataclass(frozen=True)
class Backend:
    """A set of workers. Results depend neither on their kind nor on their number."""

    name: str
    workers: Sequence[Worker]
    cancelled: threading.Event = dataclasses.field(default_factory=threading.Event)
    """Set it to make `play` raise KeyboardInterrupt, in threads that signals do not reach."""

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

        `progress` is told the number of episodes in each batch that ends.
        """
        values = np.empty((len(genomes), len(seeds), len(player.game.stats)))
        batches = cut(genomes, len(seeds), len(self.workers), fine=progress is not None)
        idle = list(self.workers)
        running: dict[Future[Array], tuple[Worker, tuple[slice, slice]]] = {}
        while True:
            while idle and (batch := next(batches, None)):
                worker = idle.pop()
                running[worker.submit(player, genomes[batch[0]], seeds[batch[1]])] = worker, batch
            if not running:
                return StatTable(player.game.stats, values)
            done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            if self.cancelled.is_set():
                raise KeyboardInterrupt
            for future in done:
                worker, batch = running.pop(future)
                values[batch] = result = future.result()
                idle.append(worker)
                if progress:
                    progress(result.shape[0] * result.shape[1])


def cut(genomes: Array, seeds: int, workers: int, fine: bool) -> Iterator[tuple[slice, slice]]:
    """Yield (genomes, seeds) ranges that cover every episode once.

    Batches start large, to be few, and end small, so that the workers finish together. They are
    cut by genome, unless the genomes are too few for that. `fine` keeps them all small.
    """
    by_seed = len(genomes) < min(seeds, 4 * workers)
    count = seeds if by_seed else len(genomes)
    largest = count if by_seed else _BATCH_BYTES // max(genomes[:1].nbytes, 1)
    if fine:
        largest = min(largest, count // 100)
    smallest = math.ceil(count / (16 * workers)) if workers > 1 else count
    start = 0
    while start < count:
        size = max(min(max((count - start) // (2 * workers), smallest), largest), 1)
        part = slice(start, min(start + size, count))
        yield (slice(None), part) if by_seed else (part, slice(None))
        start += size
