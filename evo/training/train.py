"""Trains as a plan says, tests, and leaves a run folder that is whole at every moment."""

import dataclasses
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from evo.backends.dispatcher import Backend
from evo.config.schedule import ScheduleError
from evo.config.schema import Config
from evo.evaluation.evaluator import Evaluator
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.outputs import require_replaceable
from evo.store.policy import load_policy
from evo.store.run_folder import RunFolder, locked, new_folder
from evo.store.saved_run import SavedRun
from evo.training.ending import outcome_of
from evo.training.islands.epochs import evolve_on_workers
from evo.training.listeners.adviser import Adviser
from evo.training.listeners.base import Listener, Listeners
from evo.training.listeners.recorder import Recorder
from evo.training.loop import evolve
from evo.training.parts import Parts
from evo.training.plan import Plan
from evo.training.record import progress_of, scheduled_by, stopped_by, with_generations
from evo.training.resume import differs_in
from evo.training.revision import with_schedule_columns
from evo.training.start import first_checkpoint
from evo.training.trackers import trackers_of
from games.core.errors import InputError


def folder_for(plan: Plan) -> Path:
    """Return the folder for a plan, or refuse one that is taken."""
    folder = plan.folder or new_folder(plan.config.player.game.name)
    if not plan.resumed:
        require_free(plan.config, RunFolder(folder))
    return folder


def require_free(config: Config, folder: RunFolder) -> None:
    """Refuse a folder in which a new run would overwrite anything, its agent's pictures too."""
    folder.require_free()
    for name in config.player.pictures(np.zeros(config.player.genes, np.float32)):
        require_replaceable(folder.path / f"{name}.png", None, "Choose another folder.")


def is_finished(config: Config, folder: RunFolder, now: Checkpoint) -> bool:
    """Return whether a run has come to its end, and has whole results of the config's test."""
    if differs_in("test", now.config, config.to_tree()):
        return False
    run = SavedRun(folder.path)
    try:
        load_policy(folder.path, config.player.code)
        is_whole = run.summary and run.config and len(run.history) == now.generations
    except InputError:
        return False
    has_ended = stopped_by(config, now) is not None
    has_tables = all(table.exists() for table in folder.tables_of(now))
    has_front = not config.objectives or folder.front_table.exists()
    return has_ended and bool(is_whole) and has_tables and has_front and folder.curves.exists()


def train(plan: Plan, path: Path, listeners: Sequence[Listener] = (), **options: Any) -> bool:
    """Run `training` to its end. Return False if there was nothing left to do."""
    with closing(training(plan, path, listeners, **options)) as generations:
        while True:
            try:
                next(generations)
            except StopIteration as end:
                return bool(end.value)


def training(
    plan: Plan,
    path: Path,
    listeners: Sequence[Listener] = (),
    *,
    launcher: AbstractContextManager[Backend] | None = None,
    callback: Callable[[Checkpoint], bool] | None = None,
    is_watched: bool = False,
    on_one_worker: bool = False,
) -> Generator[Checkpoint, None, bool]:
    """Yield a run as it goes, and then test it. Closing this leaves a run that can be resumed.

    Args:
        plan: What to train.
        path: The run's folder.
        listeners: They are told of each event after the folder has been brought up to date.
        launcher: Runs the backend, in place of the plan's. It is entered once the folder is ours.
        callback: Is given each generation. If it returns True, that one is the last.
        is_watched: Whether each generation must be yielded, even if the workers breed.
        on_one_worker: Whether a worker is to breed and to draw, and not only to play.

    Returns:
        False if there was nothing left to do.
    """
    config, folder = plan.config, RunFolder(path)
    with locked(path), ExitStack() as stack:
        stored = _opening(plan, folder)
        now = dataclasses.replace(with_schedule_columns(config, stored), config=config.to_tree())
        recorder = Recorder(folder, config, now, stored.config, draws_on_worker=on_one_worker)
        trackers = trackers_of(config, folder, plan.resumed)
        notify = Listeners([recorder, Adviser(config), *trackers, *listeners])
        stack.enter_context(closing(notify))
        notify.status(f"Starting {config.backend.name}")
        if plan.resumed and is_finished(config, folder, stored):
            for tracker in trackers:
                tracker.catch_up(SavedRun(path))
            return False
        backend = _start(plan, folder, recorder, stack, launcher or plan.launcher())
        try:
            notify.status("Compiling")
            evaluator = Evaluator(backend, config.scorer)
            is_watched = is_watched or callback is not None
            if on_one_worker or config.populations > 1:
                checkpoints = evolve_on_workers(config, now, evaluator, backend, is_watched)
            else:
                checkpoints = evolve_on_driver(config, now, evaluator, is_watched)
            now, cause, failure = yield from _follow(config, now, checkpoints, notify, callback)
            notify.end_training()
            notify.status("Testing the front" if config.objectives else "Testing the champion")
            notify.finish(outcome_of(config, now, evaluator, backend, folder, cause))
            if failure:
                failure.add_note(
                    f"The run has ended there, with its results in {folder.summary}. To go on, "
                    "resume it with a corrected formula."
                )
                raise failure
        except BaseException as error:
            notify.fail(error)
            raise
    return True


def evolve_on_driver(
    config: Config, now: Checkpoint, evaluator: Evaluator, is_watched: bool = False
) -> Generator[Checkpoint, None, None]:
    """Prepare the workers. Return a generator of the run after each generation, bred here."""
    for player in config.first_players:
        evaluator.prepare(player)

    def checkpoints() -> Generator[Checkpoint, None, None]:
        nonlocal now
        parts = Parts(
            config,
            now.populations[0],
            evaluator,
            lambda: scheduled_by(config, now),
            is_watched=is_watched,
        )
        with closing(evolve(parts, progress_of(now), config.is_spent)) as loop:
            for report, population in loop:
                now = with_generations(config, now, [(report.reached, [report])], [population])
                yield now

    return checkpoints()


def _follow(
    config: Config,
    now: Checkpoint,
    checkpoints: Generator[Checkpoint, None, None],
    notify: Listener,
    callback: Callable[[Checkpoint], bool] | None,
) -> Generator[Checkpoint, None, tuple[Checkpoint, str, ScheduleError | None]]:
    """Hand on each generation. Return the last, what has ended training, and any error."""
    with closing(checkpoints):
        while not (cause := stopped_by(config, now)):
            try:
                now = next(checkpoints)
            except ScheduleError as error:  # What has been trained is still tested and reported.
                if not now.generations:
                    raise
                return now, "schedule", error
            notify.update(now)
            yield now
            if callback and callback(now):
                return now, "callback", None
    return now, cause, None


def _start(
    plan: Plan,
    folder: RunFolder,
    recorder: Recorder,
    stack: ExitStack,
    launcher: AbstractContextManager[Backend],
) -> Backend:
    if plan.resumed:
        backend = stack.enter_context(launcher)
        recorder.begin()  # Only now that the run is sure to go on does the folder change.
        return backend
    recorder.begin()  # From here on, even a kill leaves something to resume.
    try:
        return stack.enter_context(launcher)
    except InputError:
        folder.checkpoint.unlink()
        folder.config.unlink()
        raise


def _opening(plan: Plan, folder: RunFolder) -> Checkpoint:
    """Return the run as it starts. The folder is looked at again, now that it is locked."""
    if plan.resumed:
        return load_checkpoint(folder.checkpoint)
    folder.require_free()
    return first_checkpoint(plan.config, plan.start, plan.adopted)
