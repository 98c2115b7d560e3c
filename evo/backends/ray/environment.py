"""Gives Ray the settings of an embedded cluster, and afterwards gives the user's own back.

Ray takes them from environment variables alone, and keeps some of what it has read.
"""

import contextlib
import os
import secrets
import sys
import threading
from collections.abc import Iterator, Mapping
from importlib import import_module

from evo.backends.ray import internals

LOOPBACK_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Binds to loopback, on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
}
_TUNING = {
    "RAY_max_direct_call_object_size": str(2**20),  # The object store costs a small result 2 ms.
    # Only a dashboard would read these three kinds of records, and they cost CPU time even at rest.
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    # Or a process would start for each core, where a compiled game needs one for all of them.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_worker_niceness": "0",  # Or any other busy program would starve a timed run.
    "RAY_TQDM_PATCH_PRINT": "0",  # Or Ray would replace `print` by one that no kernel can call.
}
"""Defaults: a value of the user's wins."""


@contextlib.contextmanager
def variables_set(values: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the block, and then put back what they were."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


class _Confinement:
    """Keeps this process's Ray on loopback, for as long as any embedded cluster needs that."""

    def __init__(self) -> None:
        self.token = secrets.token_hex(32)
        self._lock = threading.Lock()
        self._clusters = 0
        self._has_imported_ray = False
        self._variables = contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._clusters:
                is_users_import = "ray" in sys.modules and not self._has_imported_ray
                if is_users_import and not internals.is_on_loopback():
                    raise RuntimeError(
                        "it was imported without the settings that keep it on loopback"
                    )
                tuning = {name: os.environ.get(name, value) for name, value in _TUNING.items()}
                self._variables.enter_context(variables_set(tuning | LOOPBACK_SETTINGS))
            self._clusters += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._clusters -= 1
            if not self._clusters:
                self._variables.close()
                if "ray" in sys.modules and not sys.modules["ray"].is_initialized():
                    self._has_imported_ray = True
                    internals.reload_settings()

    def load(self) -> None:
        """Have Ray read the settings. It keeps the token, so the user's own is back at once."""
        import_module("ray")
        with variables_set({"RAY_AUTH_TOKEN": self.token}):
            internals.reload_settings()
            internals.load_token()


confinement = _Confinement()
