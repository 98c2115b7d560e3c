"""Runs the jobs of a sweep on one backend, side by side where there are workers for it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from evo.analysis.intervals import Estimate
from evo.backends.dispatcher import Backend
from evo.backends.gpu import Device
from evo.backends.launch import BackendSettings, launch
from evo.policies.base import Player
from evo.signals import uninterrupted
from evo.store.run_folder import locked
from evo.training.device import require_ready
from games.core.errors import InputError


class JobContext(NamedTuple):
    """What a job is given when it starts."""

    backend: Backend
    """Its share of the workers."""
    report: Callable[[float], None]
    """Takes the share of the job that is done."""
    is_crowded: bool
    """Whether there are more jobs than cores, so that each had best run whole on one worker."""


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """A checked run or evaluation."""

    folder: Path
    work: Callable[[JobContext], Estimate | None]
    """Does the job, and returns the score, if there was a test."""
    backend: BackendSettings
    workers: int | Literal["auto"]
    device: Device
    finished: bool
    """Whether its folder already holds its result."""
    alone: bool
    """Whether it needs all the workers, as a run with a time limit does."""
    player: Player
    players: Sequence[Player]
    """All that it plays with. `player` is the one whose score it reports."""


class Watcher:
    """Is told how a sweep is going, from several threads. This one does nothing about it."""

    def advance(self, job: Job, share: float) -> None:
        """`share` of a job is done."""

    def end(self, job: Job, outcome: Estimate | Exception | None) -> None:
        """A job has ended, with a score or an error."""


def run_jobs(folder: Path, jobs: Sequence[Job], watcher: Watcher) -> dict[Job, Exception]:
    """Do every unfinished job of the sweep in `folder`. Return those that failed."""
    failures: dict[Job, Exception] = {}
    waiting = [job for job in jobs if not job.finished]
    for job in waiting:
        with blamed_on(job.folder.name):
            require_ready(job.device, job.backend, job.players)
    with locked(folder):
        while waiting:  # Once, unless the backend, the workers or the device are swept.
            shared = settings, workers, device = _pool_of(waiting[0])
            now = [job for job in waiting if _pool_of(job) == shared]
            waiting = [job for job in waiting if job not in now]
            with launch(settings, workers, [job.player for job in now], device) as backend:
                failures |= _run_on(backend, now, watcher)
    return failures


@contextlib.contextmanager
def blamed_on(job: str) -> Iterator[None]:
    """Say which job a mistake was found in."""
    try:
        yield
    except InputError as error:
        blamed = InputError(f"Job {job}: {error}")
        for note in getattr(error, "__notes__", ()):
            blamed.add_note(note)
        raise blamed from None


def _pool_of(job: Job) -> tuple[BackendSettings, int | Literal["auto"], Device]:
    return job.backend, job.workers, job.device


def _run_on(backend: Backend, jobs: list[Job], watcher: Watcher) -> dict[Job, Exception]:
    """Do the jobs. Each gets as many workers as the others, so that their seconds compare."""
    failures: dict[Job, Exception] = {}
    cores = backend.cores()
    is_one_by_one = any(job.alone for job in jobs)
    at_once = 1 if is_one_by_one else min(len(jobs), cores)
    is_crowded = not is_one_by_one and len(jobs) > cores

    def attempt(job: Job) -> None:
        report = functools.partial(watcher.advance, job)
        context = JobContext(backend.part(of=at_once), report, is_crowded)
        try:
            watcher.end(job, job.work(context))
        except Exception as error:
            if not backend.account.cancelled.is_set():
                failures[job] = error
                watcher.end(job, error)

    pool = ThreadPoolExecutor(at_once, "evo-job")
    try:
        list(pool.map(attempt, jobs))
    finally:
        with uninterrupted():  # Any job that is still running saves its checkpoint and ends.
            backend.cancel()
            pool.shutdown(cancel_futures=True)
    return failures
