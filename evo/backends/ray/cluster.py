"""An embedded Ray cluster that stays on loopback.

By default a Ray head listens on the machine's outside address, and asks cloud metadata addresses
where it is, even with usage statistics and the dashboard off. Never start one but through here.
"""

import contextlib
import json
import os
import secrets
import site
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from evo.backends.ray.installed import require_ray
from evo.backends.ray.janitor import OWN_GROUP, janitor
from evo.backends.ray.join import connect
from evo.signals import uninterrupted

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
    "RAY_worker_niceness": "0",  # Or any other busy program would starve a timed run.
    "RAY_TQDM_PATCH_PRINT": "0",  # Or Ray would replace `print` by one that no kernel can call.
}
_LONGEST_TEMP_PATH = 24  # Ray's sockets lie below it, and a socket's path must be short.
_HEAD_PROGRAM = Path(__file__).with_name("head.py")


class EmbeddedCluster:
    """Begins to start as it is made, in another process, so that this one can work meanwhile."""

    def __init__(self, cpus: int) -> None:
        require_ray()
        _confine_to_loopback()
        self._lock = threading.Lock()
        self._is_closed = False
        folder = tempfile.mkdtemp(prefix="evo", dir=_temporary_parent())
        with uninterrupted(), contextlib.ExitStack() as stack:
            mark = stack.enter_context(janitor(folder))
            self._head = _start_head(folder, cpus, mark)
            self._clean_up = stack.pop_all()

    def connect(self) -> None:
        """Wait for the head, and connect this process to it. Any thread may call it."""
        assert self._head.stdout is not None
        with self._head.stdout as pipe:
            report = json.loads(pipe.readline() or "{}")
        with self._lock:
            if self._is_closed or "address" not in report:
                raise RuntimeError(report.get("error", "its head has ended"))
            with uninterrupted():  # Ray must not be left half connected.
                connect(report["address"])
                self._clean_up.callback(sys.modules["ray"].shutdown)

    def close(self) -> None:
        """Disconnect, and end all the cluster's processes, however far they have come."""
        with uninterrupted(), self._lock:
            self._is_closed = True
            self._clean_up.close()
            self._head.wait()
            assert self._head.stdin is not None
            self._head.stdin.close()


def _start_head(folder: str, cpus: int, mark: dict[str, str]) -> "subprocess.Popen[bytes]":
    # Finding this file in its home is what keeps Ray from the metadata addresses.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    private_home = {"PYTHONUSERBASE": site.getuserbase(), "HOME": folder, home_variable(): folder}
    return subprocess.Popen(
        [sys.executable, "-P", str(_HEAD_PROGRAM), folder, str(cpus)],
        env=os.environ | private_home | mark,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=OWN_GROUP,
    )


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
