"""An emulated NVIDIA driver, `libcuda.so.1`, on which the real cuda-bindings and real PTX run.

It translates each module of PTX to C, and runs a block's threads as coroutines. A block is at most
one warp. It is stricter than a card: see `memory.c` and `warp.c`. It models no speed, no cache,
and no race between blocks, which run one after another. A kernel that never returns holds up
all the emulated GPUs of its process.

    python -m tests.support.gpu python -m evo.run device=gpu
"""

import ctypes
import functools
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from tests.support.gpu import build

DEFAULTS = {
    "count": 1,
    "multiprocessors": 2,
    "shared_bytes": 228 * 1024,  # Of each multiprocessor.
    "memory_bytes": 2**30,
    "kilohertz": 10_000,  # A cycle is one instruction of a warp, so this is about its real speed.
    "capability": 90,
}
"""The settings. The driver reads each from its variable at every call that needs it."""

_FIND_CARD = """
import ctypes
driver = ctypes.CDLL("libcuda.so.1")
raise SystemExit(hasattr(driver, "emulated_counters") or driver.cuInit(0))
"""


class Counters(NamedTuple):
    """What this process has done with all its emulated GPUs."""

    launches: int
    bytes_to_device: int
    bytes_from_device: int
    bytes_allocated: int
    """By `cuMemAlloc`, and not yet freed."""
    heap_bytes: int
    """The same for `malloc` in kernels."""
    modules: int


def can_emulate():
    return sys.platform == "linux" and shutil.which("cc") is not None


@functools.cache
def has_card():
    """Whether there is a real GPU. Another process looks, since a driver cannot be unloaded."""
    command = [sys.executable, "-S", "-c", _FIND_CARD]
    return subprocess.run(command, capture_output=True).returncode == 0


def variables(**settings):
    """Return the variables for some of the `DEFAULTS`. They also work after `install`."""
    if unknown := settings.keys() - DEFAULTS.keys():
        raise TypeError(f"The settings are {list(DEFAULTS)}, and not {sorted(unknown)}.")
    return {f"EMULATED_GPU_{name.upper()}": str(value) for name, value in settings.items()}


def environment(**settings):
    """Return the variables to add for a new process, so that it finds the emulated driver."""
    folders = [str(build.driver(DEFAULTS).parent), os.environ.get("LD_LIBRARY_PATH")]
    return {"LD_LIBRARY_PATH": ":".join(filter(None, folders)), **variables(**settings)}


@functools.cache
def install():
    """Load the emulated driver into this process, where cuda-bindings will then find it."""
    ctypes.CDLL(build.driver(DEFAULTS))
    driver = ctypes.CDLL("libcuda.so.1")
    if not hasattr(driver, "emulated_counters"):
        raise RuntimeError("This process has loaded NVIDIA's driver already.")
    return driver


def counters():
    values = (ctypes.c_uint64 * len(Counters._fields)).in_dll(install(), "emulated_counters")
    return Counters(*values)


def recover():
    """Forget a kernel's fault, and launches that have not run. A card would need a new process."""
    install().emulated_recover()
