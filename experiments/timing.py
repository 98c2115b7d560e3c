"""Timing on a shared machine, whose speed drifts: rivals take turns, and medians count."""

import os
import time
from collections.abc import Callable, Mapping

import numpy as np

from games.contract import Array

CORES = sorted(os.sched_getaffinity(0))


def pin(core: int) -> None:
    """Keep this thread, and the threads and processes that it starts, on one of our cores."""
    os.sched_setaffinity(0, {CORES[core]})


def take_turns(
    works: Mapping[str, Callable[[], float]],
    rounds: int,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, Array]:
    """Each work returns how much it did. Return its rate in each round, after one to warm up."""
    rates: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            began = clock()
            rates[name].append(work() / (clock() - began))
    return {name: np.array(of[1:]) for name, of in rates.items()}
