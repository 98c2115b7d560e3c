"""Runs the jobs of a sweep on one backend, side by side where there are workers for it."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from evo.analysis.intervals import Estimate
from evo.backends.launch import BackendSettings, launch
from evo.backends.scheduler import Backend
from evo.signals import uninterrupted
from evo.store.run_folder import locked


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """A checked run or evaluation."""

    folder: Path
    work: Callable[[Backend, Callable[[float], None]], Estimate]
    """Does the job, reports the share that is done as it goes, and returns the score."""
    backend: BackendSettings
    workers: int | Literal["auto"]
    finished: bool
    """Whether its folder already holds its result."""
    alone: bool
    """Whether it needs all the workers, as a run with a time limit does."""
    caveats: Sequence[str] = ()


class Watcher:
    """Is told how a sweep is going, from several threads. This one does nothing about it."""

    def advance(self, job: Job, share: float) -> None:
        """`share` of a job is done."""

    def end(self, job: Job, outcome: Estimate | Exception) -> None:
        """A job has ended, with a score or an error."""


def run_jobs(folder: Path, jobs: Sequence[Job], watcher: Watcher) -> dict[Job, Exception]:
    """Do every unfinished job of the sweep in `folder`. Return those that failed."""
    failures: dict[Job, Exception] = {}
    waiting = [job for job in jobs if not job.finished]
    with locked(folder):
        while waiting:  # Once, unless the backend itself is swept.
            settings, workers = waiting[0].backend, waiting[0].workers
            now = [job for job in waiting if job.backend == settings and job.workers == workers]
            waiting = [job for job in waiting if job not in now]
            with launch(settings, workers) as backend:
                _share_out(now, backend, watcher, failures)
    return failures


def _share_out(
    jobs: list[Job], backend: Backend, watcher: Watcher, failures: dict[Job, Exception]
) -> None:
    """Do the jobs. Each gets as many workers as the others, so that their seconds compare."""
    at_once = 1 if any(job.alone for job in jobs) else min(len(jobs), len(backend.workers))
    free: SimpleQueue[Backend] = SimpleQueue()
    for share in backend.split(at_once):
        free.put(share)

    def attempt(job: Job) -> None:
        share = free.get()
        try:
            watcher.end(job, job.work(share, functools.partial(watcher.advance, job)))
        except Exception as error:
            if not backend.cancelled.is_set():
                failures[job] = error
                watcher.end(job, error)
        finally:
            free.put(share)

    pool = ThreadPoolExecutor(at_once, "evo-job")
    try:
        list(pool.map(attempt, jobs))
    finally:
        with uninterrupted():  # Any job that is still running saves its checkpoint and ends.
            backend.cancelled.set()
            pool.shutdown(cancel_futures=True)
