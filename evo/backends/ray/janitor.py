"""Clears up after an embedded Ray cluster, even when its driver is killed outright.

Left alone, Ray's agents outlive such a driver by a minute. This file runs as a small program of
its own. It waits for the driver's end of a pipe to close, ends the processes that were started with
the cluster's mark in their environment, and removes the cluster's folder.
"""

import contextlib
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

import psutil

OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
"""Keeps Ctrl-C from a new process on Windows. On POSIX, a new session does that."""

_MARK = "EVO_RAY_FOLDER"


@contextlib.contextmanager
def janitor(folder: str) -> Iterator[dict[str, str]]:
    """Guard `folder` for the block. Yields the environment to start the cluster with."""
    command = [sys.executable, "-P", __file__, folder]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, start_new_session=True, creationflags=OWN_GROUP
    ):
        yield {_MARK: folder, "SPT_NOENV": "1"}  # Or renaming a process would wipe the mark.


def _kill_marked(folder: str) -> bool:
    found = False
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(_MARK) == folder:
                process.kill()
                found = True
    return found


def _clear_up(folder: str) -> None:
    sys.stdin.read()
    for _ in range(100):  # A process may start another as it is being ended.
        if not _kill_marked(folder):
            break
        time.sleep(0.05)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _clear_up(sys.argv[1])
