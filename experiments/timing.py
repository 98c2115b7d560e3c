"""Timing on a shared machine, whose speed drifts: rivals take turns, and medians count."""

import os
import time
from collections.abc import Callable, Mapping

import numpy as np

from games.core.contract import Array

CORES = sorted(os.sched_getaffinity(0))


def pin(core: int) -> None:
    """Keep this thread, and the threads and processes that it starts, on one of our cores."""
    os.sched_setaffinity(0, {CORES[core]})


def take_turns(
    works: Mapping[str, Callable[[], float]],
    rounds: int,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, Array]:
    """Time several pieces of work in turn, after one round to warm up.

    Args:
        works: Functions by name. Each does its work, and returns how much it did.
        rounds: How often each is timed.
        clock: Returns the time in seconds.

    Returns:
        By name, the work done per second in each round, of shape (rounds,).
    """
    rates: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            began = clock()
            amount = work()
            rates[name].append(amount / (clock() - began))
    return {name: np.array(measured[1:]) for name, measured in rates.items()}
