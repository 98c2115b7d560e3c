"""An embedded Ray cluster that stays on loopback.

By default a Ray head listens on the machine's outside address, and asks cloud metadata addresses
where it is, even with usage statistics and the dashboard off. Never start one but through here.
"""

import contextlib
import json
import os
import site
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from evo.backends.ray.environment import confinement
from evo.backends.ray.installed import require_ray
from evo.backends.ray.janitor import OWN_GROUP, janitor
from evo.backends.ray.join import connect
from evo.signals import uninterrupted

_LONGEST_TEMP_PATH = 24  # Ray's sockets lie below it, and a socket's path must be short.
_HEAD_PROGRAM = Path(__file__).with_name("head.py")


class EmbeddedCluster:
    """Begins to start as it is made, in another process, so that this one can work meanwhile."""

    def __init__(self, cpus: int, gpus: int = 0) -> None:
        require_ray()
        self._lock = threading.Lock()
        self._is_closed = False
        with uninterrupted(), contextlib.ExitStack() as stack:
            stack.enter_context(confinement)
            folder = tempfile.mkdtemp(prefix="evo", dir=_temporary_parent())
            mark = stack.enter_context(janitor(folder))
            self._head = _start_head(folder, cpus, gpus, mark)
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
                confinement.load()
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


def _start_head(
    folder: str, cpus: int, gpus: int, mark: dict[str, str]
) -> "subprocess.Popen[bytes]":
    # Finding this file in its home is what keeps Ray from the metadata addresses.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    private_home = {"PYTHONUSERBASE": site.getuserbase(), "HOME": folder, home_variable(): folder}
    return subprocess.Popen(
        [sys.executable, "-P", str(_HEAD_PROGRAM), folder, str(cpus), str(gpus)],
        env=os.environ | private_home | mark | {"RAY_AUTH_TOKEN": confinement.token},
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
