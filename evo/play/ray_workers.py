"""Workers that are long-lived Ray actors."""

import contextlib
import functools
import os
import pickle
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from threadpoolctl import threadpool_limits

from evo.play.player import Player
from evo.play.ray_cluster import ray_cluster, set_environment
from games.contract import Array

_START_SECONDS = 120
_RETRIES = 3


class _Actor:
    def __init__(self, home: str | None) -> None:
        set_environment({"HOME": home})  # The cluster was started with a private one.
        threadpool_limits(1)
        self._load = functools.lru_cache(maxsize=8)(pickle.loads)  # Tables are built only once.

    def process_id(self) -> int:
        return os.getpid()

    def play(self, player: bytes, genomes: Array, seeds: Array) -> Any:
        return self._load(player).play(genomes, seeds)


class RayWorker:
    """One actor. If it dies, Ray starts another, which plays the batch again."""

    call_seconds = 0.002

    def __init__(self, actor: Any) -> None:
        self.actor = actor

    def submit(self, player: Player, genomes: Array, seeds: Array) -> Future[Array]:
        from ray import cloudpickle

        result = self.actor.play.remote(cloudpickle.dumps(player), genomes, seeds)
        future: Future[Array] = result.future()
        return future


@contextlib.contextmanager
def ray_workers(count: int) -> Iterator[list[RayWorker]]:
    """Run `count` workers for the length of the block."""
    with ray_cluster(count):
        import ray

        options = {"num_cpus": 1, "max_restarts": -1, "max_task_retries": _RETRIES}
        remote: Any = ray.remote(_Actor).options(**options, enable_task_events=False)
        actors = [remote.remote(os.environ.get("HOME")) for _ in range(count)]
        try:
            ray.get([actor.process_id.remote() for actor in actors], timeout=_START_SECONDS)
            yield [RayWorker(actor) for actor in actors]
        finally:
            for actor in actors:
                ray.kill(actor)
