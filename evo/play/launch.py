"""Starts the backend that the config asks for."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Literal

from threadpoolctl import threadpool_limits

from evo.play.backend import Backend
from evo.play.local import thread_workers
from evo.play.ray_workers import ray_workers
from games.errors import InputError
from games.settings import Configurable


class BackendSettings(Configurable):
    """The `backend` section of a config."""

    def start(self, stack: contextlib.ExitStack, workers: int) -> Backend:
        """Start the workers, and leave their stopping to `stack`."""
        raise NotImplementedError


class Local(BackendSettings):
    name = "local"

    def start(self, stack: contextlib.ExitStack, workers: int) -> Backend:
        return Backend(self.name, stack.enter_context(thread_workers(workers)))


class Ray(BackendSettings):
    fallback: bool = True

    name = "ray"

    def start(self, stack: contextlib.ExitStack, workers: int) -> Backend:
        try:
            return Backend(self.name, stack.enter_context(ray_workers(workers)))
        except Exception as error:
            reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            if not self.fallback:
                raise InputError(
                    f"backend=ray could not start: {reason}. Try backend=local."
                ) from error
            logging.getLogger("evo").warning(
                f"Ray could not start ({reason}); using backend=local."
            )
            return Local().start(stack, workers)


BACKENDS = {backend.name: backend for backend in (Ray, Local)}


@contextlib.contextmanager
def launch(settings: BackendSettings, workers: int | Literal["auto"]) -> Iterator[Backend]:
    """Run a backend for the length of the block.

    Meanwhile BLAS keeps to one thread here: its results can differ with the number of threads.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        yield settings.start(stack, usable_cores() if workers == "auto" else workers)


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
