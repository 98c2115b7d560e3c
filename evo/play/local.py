"""Workers that are threads. Compiled games run in parallel, without the interpreter lock."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from queue import SimpleQueue

from evo.play.guard import play_guarded
from evo.play.player import Player
from games.contract import Array


class ThreadWorker:
    """A daemon thread: unlike a pool's, it does not keep the program alive to finish a batch."""

    call_seconds = 0.0005
    node = "local"

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._batches: SimpleQueue[tuple[Future[Array], Player, Array, Array] | None]
        self._batches = SimpleQueue()
        threading.Thread(target=self._work, name="evo-worker", daemon=True).start()

    def submit(self, player: Player, genomes: Array, seeds: Array) -> Future[Array]:
        future: Future[Array] = Future()
        self._batches.put((future, player, genomes, seeds))
        return future

    def stop(self) -> None:
        self._batches.put(None)

    def _work(self) -> None:
        while batch := self._batches.get():
            future, player, genomes, seeds = batch
            try:
                future.set_result(play_guarded(player, genomes, seeds, self._timeout))
            except BaseException as error:
                future.set_exception(error)


@contextlib.contextmanager
def thread_workers(count: int, timeout: float) -> Iterator[list[ThreadWorker]]:
    """Run `count` workers for the length of the block."""
    workers = [ThreadWorker(timeout) for _ in range(count)]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.stop()
