"""How many cores this process can really use."""

import contextlib
import math
import os
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Return how many cores this process may run on, or its container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _quota() or cores or 1)


def _quota() -> int | None:
    """Return the container's CPU quota, rounded up to whole cores, or None if it has none."""
    in_cgroup_2 = ["cpu.max"]
    in_cgroup_1 = ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]
    for names in (in_cgroup_2, in_cgroup_1):
        with contextlib.suppress(OSError, ValueError):  # No limit is written as "max", or as -1.
            words = [word for name in names for word in (CGROUP / name).read_text().split()]
            quota, period = map(int, words)
            if quota > 0:
                return math.ceil(quota / period)
    return None
