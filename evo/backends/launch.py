"""Starts the backend that the config asks for."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Literal

from threadpoolctl import threadpool_limits

from evo.backends.ray.cluster import home_variable, ray_cluster
from evo.backends.ray.join import is_connected, joined
from evo.backends.ray.workers import ray_pool
from evo.backends.scheduler import Backend
from evo.backends.threads import thread_workers
from games.errors import InputError
from games.settings import Configurable, setting


class BackendSettings(Configurable):
    """The `backend` section of a config."""

    timeout: float = setting(120.0, above=0)

    def start(self, stack: contextlib.ExitStack, workers: int | None) -> Backend:
        """Start the workers, by default one for each core, and leave their stopping to `stack`."""
        raise NotImplementedError


class Local(BackendSettings):
    """Threads in this process."""

    name = "local"

    def start(self, stack: contextlib.ExitStack, workers: int | None) -> Backend:
        threads = stack.enter_context(thread_workers(workers or usable_cores(), self.timeout))
        return Backend(self.name, lambda: threads)


class Ray(BackendSettings):
    """Processes in the user's Ray cluster, or else in a new one on loopback."""

    address: str | None = None
    fallback: bool = True

    name = "ray"

    def start(self, stack: contextlib.ExitStack, workers: int | None) -> Backend:
        address = self.address or os.environ.get("RAY_ADDRESS") or "local"
        if not is_connected():
            if address == "local":
                return self._embed(stack, workers or usable_cores())
            setting_name = "backend.address" if self.address else "RAY_ADDRESS"
            stack.enter_context(joined(address, setting_name))
        pool = stack.enter_context(ray_pool(workers, self.timeout))
        return Backend(self.name, pool.workers)

    def _embed(self, stack: contextlib.ExitStack, workers: int) -> Backend:
        try:
            with contextlib.ExitStack() as attempt:
                attempt.enter_context(ray_cluster(workers))
                home = os.environ.get(home_variable())
                pool = attempt.enter_context(ray_pool(workers, self.timeout, home))
                stack.enter_context(attempt.pop_all())
            return Backend(self.name, pool.workers)
        except Exception as error:
            reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            if not self.fallback:
                raise InputError(
                    f"backend=ray could not start: {reason}. Try backend=local."
                ) from error
            logging.getLogger("evo").warning(
                f"Ray could not start ({reason}); using backend=local."
            )
            return Local(timeout=self.timeout).start(stack, workers)


BACKENDS = {backend.name: backend for backend in (Ray, Local)}


@contextlib.contextmanager
def launch(settings: BackendSettings, workers: int | Literal["auto"]) -> Iterator[Backend]:
    """Run a backend for the length of the block.

    Meanwhile BLAS keeps to one thread here: its results can differ with the number of threads.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        yield settings.start(stack, None if workers == "auto" else workers)


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
