"""Starts the backend that the config asks for."""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Literal, NamedTuple, Protocol

from threadpoolctl import ThreadpoolController

from evo.backends.cores import usable_cores
from evo.backends.dispatcher import Backend, backend_on
from evo.backends.gpu import Device, count_gpus
from evo.backends.handover import Handover
from evo.backends.ray.cluster import EmbeddedCluster, home_variable
from evo.backends.ray.join import is_connected, joined, reason_of
from evo.backends.ray.pool import RayPool
from evo.backends.task import Pool
from evo.backends.worker import LocalPool
from evo.garbage import collector_paused
from games.core.errors import InputError
from games.core.settings import Configurable, setting


class PlayerLike(Protocol):
    """What a backend must know of a player."""

    @property
    def is_compiled(self) -> bool:
        """Whether it runs without the interpreter lock, so that a process can fill a machine."""

    @property
    def is_trusted(self) -> bool:
        """Whether it can neither hang nor end the process that runs it."""


class Requirements(NamedTuple):
    """The workers that are wanted."""

    cores: int | None
    """A GPU counts as one. None asks for all that there are."""
    threaded: bool
    may_crash: bool
    device: Device = "cpu"

    @property
    def cores_each(self) -> int | None:
        """The most cores that one Ray actor may have. None allows a whole node."""
        return None if self.threaded else 1

    def count_here(self) -> int:
        """Return how many cores or GPUs of this machine to use."""
        if self.device == "cpu":
            return self.cores or usable_cores()
        return min(self.cores or count_gpus(), count_gpus())


class BackendSettings(Configurable):
    """The `backend` section of a config."""

    timeout: float = setting(120.0, above=0)

    @property
    def joins_cluster(self) -> bool:
        """Whether its workers are those of a cluster that the user runs, on whatever machines."""
        return False

    def start(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        """Start the workers, and leave their stopping to `stack`."""
        raise NotImplementedError

    def _start_threads(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        threads = LocalPool(needs.count_here(), self.timeout, needs.device)
        return stack.enter_context(contextlib.closing(threads))


class Local(BackendSettings):
    """Threads in this process."""

    name = "local"

    def start(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        return self._start_threads(stack, needs)


class Ray(BackendSettings):
    """Processes in the user's Ray cluster, or else in a new one on loopback."""

    address: str | None = None
    fallback: bool = True

    name = "ray"

    @property
    def _address(self) -> str:
        return self.address or os.environ.get("RAY_ADDRESS") or "local"

    @property
    def joins_cluster(self) -> bool:
        return is_connected() or self._address != "local"

    def start(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        if not self.joins_cluster:
            return self._embed_or_fall_back(stack, needs)
        if not is_connected():
            setting_name = "backend.address" if self.address else "RAY_ADDRESS"
            stack.enter_context(joined(self._address, setting_name))
        pool = RayPool(needs.cores, self.timeout, needs.cores_each, device=needs.device)
        stack.enter_context(contextlib.closing(pool)).start()
        return pool

    def _embed_or_fall_back(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        if needs.device == "gpu" and needs.count_here() == 1 and self.fallback:
            return self._start_threads(stack, needs)  # Ray would have nothing to share out.
        try:
            with contextlib.ExitStack() as attempt:
                pool = self._embed(attempt, needs)
                stack.enter_context(attempt.pop_all())
            return pool
        except Exception as error:
            if not self.fallback:
                raise InputError(
                    f"backend=ray could not start: {reason_of(error)}. Try backend=local."
                ) from error
            _warn_of_fallback(error)
            return self._start_threads(stack, needs)

    def _embed(self, stack: contextlib.ExitStack, needs: Requirements) -> Pool:
        count, home = needs.count_here(), os.environ.get(home_variable())
        gpus = count if needs.device == "gpu" else 0
        cluster = stack.enter_context(contextlib.closing(EmbeddedCluster(count, gpus)))
        pool = RayPool(count, self.timeout, needs.cores_each, home, needs.device)
        stack.callback(pool.close)

        def start_pool() -> None:
            cluster.connect()
            pool.start()

        # Other work waits for Ray. Threads could not fill the cores, might crash the driver, or
        # would keep memory on the actors' GPUs.
        if self.fallback and needs.threaded and not needs.may_crash and not gpus:
            threads = self._start_threads(stack, needs)
            handover = Handover(threads, pool, start_pool, _warn_of_fallback)
            return stack.enter_context(contextlib.closing(handover))
        start_pool()
        return pool


BACKENDS = {backend.name: backend for backend in (Ray, Local)}


@contextlib.contextmanager
def launch(
    settings: BackendSettings,
    workers: int | Literal["auto"],
    players: Sequence[PlayerLike] = (),
    device: Device = "cpu",
) -> Iterator[Backend]:
    """Run a backend for the length of the block. Its workers suit all the `players`.

    Meanwhile BLAS keeps to one thread here: its results can differ with the number of threads.
    """
    if "numba" not in sys.modules:
        with collector_paused():
            import_module("numba")  # Every net and every compiled game is about to need it.
    with contextlib.ExitStack() as stack:
        stack.enter_context(_native_libraries(len(sys.modules)).limit(limits=1))
        cores = None if workers == "auto" else workers
        threaded = bool(players) and all(player.is_compiled for player in players)
        may_crash = not all(player.is_trusted for player in players)
        pool = settings.start(stack, Requirements(cores, threaded, may_crash, device))
        yield stack.enter_context(backend_on(pool))


@functools.lru_cache(1)
def _native_libraries(modules: int) -> ThreadpoolController:
    """Find BLAS and its like. That is slow, so it is done again only after further imports."""
    return ThreadpoolController()


def _warn_of_fallback(error: Exception) -> None:
    logging.getLogger("evo").warning(
        f"Ray could not start ({reason_of(error)}); using backend=local."
    )
