"""Starts the backend that the config asks for."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from threadpoolctl import threadpool_limits

from evo.backends.cores import usable_cores
from evo.backends.handover import Handover
from evo.backends.ray.cluster import EmbeddedCluster, home_variable
from evo.backends.ray.join import is_connected, joined, reason_of
from evo.backends.ray.pool import RayPool
from evo.backends.scheduler import Backend, backend_on
from evo.backends.task import Pool
from evo.backends.threads import ThreadPool
from games.errors import InputError
from games.settings import Configurable, setting


class Wish(NamedTuple):
    """The workers that are wanted."""

    cores: int | None
    """None asks for all that there are."""
    threaded: bool
    """Whether the work runs without the interpreter lock, so that a process can fill a machine."""
    may_crash: bool
    """Whether the work has code of the user's in it, which could end the process that runs it."""


class BackendSettings(Configurable):
    """The `backend` section of a config."""

    timeout: float = setting(120.0, above=0)

    def start(self, stack: contextlib.ExitStack, wish: Wish) -> Pool:
        """Start the workers, and leave their stopping to `stack`."""
        raise NotImplementedError

    def _start_threads(self, stack: contextlib.ExitStack, wish: Wish) -> Pool:
        threads = ThreadPool(wish.cores or usable_cores(), self.timeout)
        return stack.enter_context(contextlib.closing(threads))


class Local(BackendSettings):
    """Threads in this process."""

    name = "local"

    def start(self, stack: contextlib.ExitStack, wish: Wish) -> Pool:
        return self._start_threads(stack, wish)


class Ray(BackendSettings):
    """Processes in the user's Ray cluster, or else in a new one on loopback."""

    address: str | None = None
    fallback: bool = True

    name = "ray"

    def start(self, stack: contextlib.ExitStack, wish: Wish) -> Pool:
        address = self.address or os.environ.get("RAY_ADDRESS") or "local"
        if not is_connected():
            if address == "local":
                return self._embed_or_fall_back(stack, wish)
            setting_name = "backend.address" if self.address else "RAY_ADDRESS"
            stack.enter_context(joined(address, setting_name))
        pool = RayPool(wish.cores, self.timeout, _cores_each(wish))
        stack.enter_context(contextlib.closing(pool)).start()
        return pool

    def _embed_or_fall_back(self, stack: contextlib.ExitStack, wish: Wish) -> Pool:
        try:
            with contextlib.ExitStack() as attempt:
                pool = self._embed(attempt, wish)
                stack.enter_context(attempt.pop_all())
            return pool
        except Exception as error:
            if not self.fallback:
                raise InputError(
                    f"backend=ray could not start: {reason_of(error)}. Try backend=local."
                ) from error
            _warn_of_fallback(error)
            return self._start_threads(stack, wish)

    def _embed(self, stack: contextlib.ExitStack, wish: Wish) -> Pool:
        cores = wish.cores or usable_cores()
        cluster = stack.enter_context(contextlib.closing(EmbeddedCluster(cores)))
        pool = RayPool(cores, self.timeout, _cores_each(wish), os.environ.get(home_variable()))
        stack.callback(pool.close)

        def start_pool() -> None:
            cluster.connect()
            pool.start()

        # Other work waits for Ray. Threads could not fill the cores, or might crash the driver.
        if self.fallback and wish.threaded and not wish.may_crash:
            threads = self._start_threads(stack, wish)
            handover = Handover(threads, pool, start_pool, _warn_of_fallback)
            return stack.enter_context(contextlib.closing(handover))
        start_pool()
        return pool


BACKENDS = {backend.name: backend for backend in (Ray, Local)}


@contextlib.contextmanager
def launch(
    settings: BackendSettings,
    workers: int | Literal["auto"],
    threaded: bool = False,
    may_crash: bool = False,
) -> Iterator[Backend]:
    """Run a backend for the length of the block. `Wish` explains `threaded` and `may_crash`.

    Meanwhile BLAS keeps to one thread here: its results can differ with the number of threads.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        cores = None if workers == "auto" else workers
        pool = settings.start(stack, Wish(cores, threaded, may_crash))
        yield stack.enter_context(backend_on(pool))


def _cores_each(wish: Wish) -> int | None:
    """Return the most cores that one Ray actor may have. None allows a whole node."""
    return None if wish.threaded else 1


def _warn_of_fallback(error: Exception) -> None:
    logging.getLogger("evo").warning(
        f"Ray could not start ({reason_of(error)}); using backend=local."
    )
