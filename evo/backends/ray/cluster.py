"""An embedded Ray cluster that stays on loopback.

By default a Ray head listens on the machine's outside address, and asks cloud metadata addresses
where it is, even with usage statistics and the dashboard off. Never start one but through here.
"""

import contextlib
import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from evo.backends.ray.installed import require_ray
from evo.backends.ray.janitor import janitor
from evo.signals import uninterrupted

LOOPBACK_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Binds to loopback, on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
}
_STORE_BYTES_PER_WORKER = 80 * 2**20
_TUNING = {
    "RAY_max_direct_call_object_size": str(4 * 2**20),  # The object store costs a batch 2 ms.
    "RAY_worker_niceness": "0",  # Or any other busy program would starve a timed run.
}
_LONGEST_TEMP_PATH = 24  # Ray's sockets lie below it, and a socket's path must be short.


@contextlib.contextmanager
def ray_cluster(cpus: int) -> Iterator[None]:
    """Be connected to a new cluster within the block."""
    require_ray()
    _confine_to_loopback()
    import ray

    folder = tempfile.mkdtemp(prefix="evo", dir=_temporary_parent())
    with janitor(folder) as mark:
        # Finding this file in its home is what keeps Ray from the metadata addresses. It is read
        # after `init` returns, so the folder stays until shutdown.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        private_home = {"PYTHONUSERBASE": site.getuserbase(), "HOME": folder}
        private_home[home_variable()] = folder
        try:
            # `uninterrupted` also puts back the SIGTERM handler that Ray replaces.
            with uninterrupted(), _environment(private_home | mark):
                ray.init(
                    address="local",
                    include_dashboard=False,
                    num_cpus=cpus,
                    num_gpus=0,
                    object_store_memory=cpus * _STORE_BYTES_PER_WORKER,
                    logging_level=logging.ERROR,
                    _temp_dir=folder,
                )
            yield
        finally:
            with uninterrupted():
                ray.shutdown()


def home_variable() -> str:
    """Return the environment variable from which Python, and so Ray, learns the home folder."""
    return "USERPROFILE" if sys.platform == "win32" else "HOME"


def _temporary_parent() -> str:
    """Return the folder in which to make the cluster's own."""
    usual = tempfile.gettempdir()
    if sys.platform == "win32":  # There, Ray uses ports on loopback in place of socket files.
        return usual
    return usual if len(usual) <= _LONGEST_TEMP_PATH else "/tmp"


def _confine_to_loopback() -> None:
    """Set what Ray reads as it is imported. The values stay, as Ray keeps them for the process."""
    if "ray" in sys.modules:
        is_set = LOOPBACK_SETTINGS.items() <= os.environ.items() and "RAY_AUTH_TOKEN" in os.environ
        if not is_set or sys.modules["ray._private.ray_constants"].ENABLE_RAY_CLUSTER:
            raise RuntimeError("it was imported without the settings that keep it on loopback")
    else:
        os.environ.update(LOOPBACK_SETTINGS | _TUNING, RAY_AUTH_TOKEN=secrets.token_hex(32))


def _set_environment(values: Mapping[str, str | None]) -> None:
    """Set environment variables. None removes one."""
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextlib.contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    _set_environment(values)
    try:
        yield
    finally:
        _set_environment(before)
