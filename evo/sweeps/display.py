"""A sweep's progress: a line for each job that ends, and bars on a terminal."""

import logging
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from evo.analysis.intervals import Estimate, counted
from evo.backends.gpu import GpuError
from evo.rollout.faults import PlayError
from evo.sweeps.jobs import Job, Watcher, run_jobs
from evo.terminal import say
from games.core.errors import InputError


class _Display(Watcher):
    def __init__(self, jobs: Sequence[Job]) -> None:
        from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

        name = TextColumn("{task.description}", markup=False)
        self.bars = Progress(
            name, BarColumn(), TaskProgressColumn(), transient=True, disable=not sys.stdout.isatty()
        )
        self._tasks: dict[Job, TaskID] = {}
        self._ended = [job for job in jobs if job.finished]
        self._total = len(jobs)
        self._all = self.bars.add_task("All jobs", total=len(jobs), completed=len(self._ended))

    def advance(self, job: Job, share: float) -> None:
        if job not in self._tasks:
            self._tasks[job] = self.bars.add_task(job.folder.name, total=1)
        self.bars.update(self._tasks[job], completed=share)

    def end(self, job: Job, outcome: Estimate | Exception | None) -> None:
        if job in self._tasks:
            self.bars.remove_task(self._tasks[job])
        self.bars.advance(self._all)
        self._ended.append(job)
        success = "done, with no test" if outcome is None else f"score {outcome}"
        result = "failed" if isinstance(outcome, Exception) else success
        say(f"[{len(self._ended)}/{self._total}] {job.folder.name}: {result}")
        if isinstance(outcome, InputError):
            print(f"error: Job {job.folder.name}: {outcome}", file=sys.stderr)
        elif isinstance(outcome, PlayError | GpuError):
            print(outcome, *getattr(outcome, "__notes__", ()), sep="\n", file=sys.stderr)
        elif isinstance(outcome, Exception):
            traceback.print_exception(outcome)


def show_sweep(folder: Path, jobs: Sequence[Job]) -> bool:
    """Do a sweep's jobs in view of the user. Return whether all succeeded."""
    done = sum(job.finished for job in jobs)
    skipped = f"; {done} are finished, and skipped" if done else ""
    say(f"{counted(len(jobs), 'job')} in {folder}{skipped}")
    for caveat in dict.fromkeys(caveat for job in jobs for caveat in job.player.caveats):
        logging.getLogger("evo").warning(caveat)
    display = _Display(jobs)
    try:
        with display.bars:
            failures = run_jobs(folder, jobs, display)
    except KeyboardInterrupt as stop:
        stop.add_note("Run the same command again to go on.")
        raise
    if failures:
        names = ", ".join(job.folder.name for job in failures)
        print(f"error: {len(failures)} of {len(jobs)} jobs failed: {names}", file=sys.stderr)
    return not failures
