"""What runs on a Ray worker, and the check that it has the same code as the driver."""

import functools
import logging
import pickle
import socket
import threading
from typing import Any

from threadpoolctl import threadpool_limits

from evo.backends.gpu import Device, count_gpus, gpu_numbered
from evo.backends.task import TaskError
from evo.backends.worker import TaskCache
from evo.plugins.parcel import unpack
from evo.version import __version__
from games.core.errors import InputError
from games.jit.hashing import own_sources

_LIBRARIES = ("numpy", "numba")
_SPARE_TASKS = 6
_TASKS_PER_JOB = 2  # Its training and its test.


def actor_class() -> type:
    """Return a class that travels by value, so that it answers even where this project is not."""

    class Actor:
        def __init__(self, timeout: float, cores: int, home: str | None, device: str) -> None:
            import os

            if home:  # An embedded cluster was started with a private one.
                os.environ["HOME"] = home
                if os.name == "nt":
                    os.environ["USERPROFILE"] = home
            self.timeout = timeout
            self.cores = cores
            self.device: Any = device

        def start_up(self) -> dict[str, str]:
            import socket

            import ray

            place = {"host": socket.gethostname(), "node": ray.get_runtime_context().get_node_id()}
            try:
                from evo.backends.ray.actor import Server, versions

                self.server = Server(self.timeout, self.cores, self.device)
                return place | versions() | self.server.open_gpu()
            except Exception as error:
                return place | {"evo": f"none that works ({type(error).__name__}: {error})"}

        def perform(self, packed: bytes, batch: Any, cores: int, shared: Any) -> Any:
            return self.server.serve(packed, batch, cores, shared)

        def ping(self) -> None:
            pass

        def close(self) -> None:
            self.server.tasks.close()

    return Actor


def versions() -> dict[str, str]:
    """Return the versions of this project and of the libraries that decide a run's bytes."""
    from importlib import metadata  # It is slow to load.

    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"evo": f"{__version__} (sources {own_sources()[:8]})", **libraries}


def check_versions(reply: dict[str, str]) -> str:
    """Refuse a worker with other code. Return its node."""
    ours = versions()
    worker = f"A worker on {reply['host']}"
    if reply["evo"] != ours["evo"]:
        raise InputError(
            f"{worker} has another version of evo-games: {reply['evo']}, and here it is "
            f"{ours['evo']}. Install the same one on every node."
        )
    for name in _LIBRARIES:
        if reply[name] != ours[name]:
            _warn_once(f"{worker} has {name} {reply[name]}, and here it is {ours[name]}.")
    return reply["node"]


def check_gpu(reply: dict[str, str]) -> str:
    """Refuse a worker that cannot use its GPU. Return the GPU's name, or "" if it needs none."""
    if "gpu_error" in reply:
        raise InputError(f"A worker on {reply['host']} cannot use its GPU: {reply['gpu_error']}")
    return reply.get("gpu", "")


@functools.cache
def _warn_once(difference: str) -> None:
    logging.getLogger("evo").warning(f"{difference} The run may not repeat to the byte.")


class Server:
    """Unpacks tasks, and runs their batches."""

    def __init__(self, timeout: float, cores: int, device: Device) -> None:
        threadpool_limits(1)
        # Ray hides all GPUs from an actor but its own.
        self.tasks = TaskCache(timeout, gpu=0 if device == "gpu" else None)
        # A task keeps what it has prepared. In a sweep, each core may have a job of its own.
        self._load = functools.lru_cache(_SPARE_TASKS + _TASKS_PER_JOB * cores)(unpack)
        self._loading = threading.Lock()

    def open_gpu(self) -> dict[str, str]:
        """Start its GPU, if it has one. Return what `check_gpu` reads."""
        if self.tasks.gpu is None:
            return {}
        try:
            count_gpus()  # It says which of the driver and the bindings is missing.
            return {"gpu": gpu_numbered(self.tasks.gpu).name}
        except (TaskError, InputError) as error:
            return {"gpu_error": str(error)}

    def serve(self, packed: bytes, batch: Any, cores: int, shared: Any) -> Any:
        """Return a batch's result, or an error that is meant for the user.

        Ray would wrap an error that is raised.
        """
        try:
            with self._loading:
                task = self._load(packed)
        except Exception as error:
            return InputError(
                f"A worker on {socket.gethostname()} cannot load your code: "
                f"{type(error).__name__}: {error}. Its libraries and data must be on every node."
            )
        try:
            data, buffers = shared
            return self.tasks.perform(task, batch, cores, pickle.loads(data, buffers=buffers))
        except (TaskError, InputError) as error:
            return error
