"""Carries out a plan: trains, tests, and leaves a run folder that is whole at every moment."""

import dataclasses
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

import numpy as np

from evo.backends.scheduler import Backend
from evo.config.schedule import ScheduleError
from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.outputs import require_replaceable
from evo.store.policy import load_policy
from evo.store.run_folder import RunFolder, locked, new_folder
from evo.store.saved_run import SavedRun
from evo.training.ending import better_champion, outcome_of
from evo.training.ledger import stopped_by
from evo.training.listeners.adviser import Adviser
from evo.training.listeners.base import Listener, Listeners
from evo.training.listeners.recorder import Recorder
from evo.training.loop import evolve, first_checkpoint
from evo.training.plan import Plan
from evo.training.trackers import trackers_of
from games.errors import InputError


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
    """Return whether a run has come to its end, and all its results are whole."""
    run = SavedRun(folder.path)
    try:
        load_policy(folder.path, config.player.code)
        is_whole = run.summary and run.config and len(run.history) == now.generations
    except InputError:
        return False
    is_over = stopped_by(config, now) is not None
    has_islands = config.run.islands == 1 or folder.islands.exists()
    has_front = not config.objectives or folder.front_table.exists()
    return is_over and bool(is_whole) and has_islands and has_front and folder.curves.exists()


def carry_out(
    plan: Plan,
    path: Path,
    launcher: AbstractContextManager[Backend],
    listeners: Sequence[Listener] = (),
    on_one_worker: bool = False,
) -> bool:
    """Run `plan` in the folder `path`. Return False if there was nothing left to do.

    `launcher` is entered only once the folder is ours. The `listeners` are told of each event after
    the folder has been brought up to date. `on_one_worker` has a worker breed and draw too.
    """
    session = Session(plan, path, listeners, on_one_worker)
    with closing(session.generations(launcher)) as generations:
        for _ in generations:
            pass
    return session.had_work


class Session:
    """One sitting of a run, a generation at a time. Its arguments are as for `carry_out`.

    If it `is_watched`, each generation is handed out, also with islands.
    """

    def __init__(
        self,
        plan: Plan,
        path: Path,
        listeners: Sequence[Listener] = (),
        on_one_worker: bool = False,
        is_watched: bool = False,
    ) -> None:
        self._plan = plan
        self._folder = RunFolder(path)
        self._listeners = listeners
        self._on_one_worker = on_one_worker
        self._is_watched = is_watched
        self._ended_by: str | None = None
        self.had_work = False

    def end(self, cause: str) -> None:
        """Make the generation that was last handed out the last one. The test then follows."""
        self._ended_by = cause

    def generations(
        self, launcher: AbstractContextManager[Backend]
    ) -> Generator[Checkpoint, None, None]:
        """Yield the run as it goes, and then test it. Closing this leaves a run to be resumed."""
        plan, config, folder = self._plan, self._plan.config, self._folder
        with locked(folder.path), ExitStack() as stack:
            now = _opening(plan, folder)
            recorder = Recorder(folder, config, now, draws_on_worker=self._on_one_worker)
            trackers = trackers_of(config, folder, plan.resumed)
            audience = Listeners([recorder, Adviser(config), *trackers, *self._listeners])
            stack.enter_context(closing(audience))
            audience.status(f"Starting {config.backend.name}")
            if plan.resumed and is_finished(config, folder, now):
                for tracker in trackers:
                    tracker.catch_up(SavedRun(folder.path))
                return
            self.had_work = True
            backend = self._start(recorder, stack, launcher)
            try:
                yield from self._train(now, backend, audience)
            except BaseException as error:
                audience.fail(error)
                raise

    def _start(
        self, recorder: Recorder, stack: ExitStack, launcher: AbstractContextManager[Backend]
    ) -> Backend:
        if self._plan.resumed:
            backend = stack.enter_context(launcher)
            recorder.begin()  # Only now that the run is sure to go on does the folder change.
            return backend
        recorder.begin()  # From here on, even a kill leaves something to resume.
        try:
            return stack.enter_context(launcher)
        except InputError:
            self._folder.checkpoint.unlink()
            self._folder.config.unlink()
            raise

    def _train(
        self, now: Checkpoint, backend: Backend, listener: Listener
    ) -> Generator[Checkpoint, None, None]:
        config = self._plan.config
        listener.status("Compiling")
        arena = Arena(backend, config.player, config.scorer)
        checkpoints = evolve(config, now, arena, self._on_one_worker, self._is_watched)
        failure = None
        try:
            with closing(checkpoints):
                while not (cause := self._ended_by or stopped_by(config, now)):
                    now = next(checkpoints)
                    listener.update(now)
                    yield now
        except ScheduleError as error:  # What has been trained is still tested and reported.
            if not now.generations:
                raise
            cause, failure = "schedule", error
        listener.end_training()

        listener.status("Testing the front" if config.objectives else "Testing the champion")
        outcome = outcome_of(config, now, arena, cause)
        better = better_champion(config, outcome.final, arena, self._folder)
        listener.finish(outcome._replace(better=better))
        if failure:
            failure.add_note(
                f"The run has ended there, with its results in {self._folder.summary}. To go on, "
                "resume it with a corrected formula."
            )
            raise failure


def _opening(plan: Plan, folder: RunFolder) -> Checkpoint:
    """Return the run as it starts. The folder is looked at again, now that it is locked."""
    if plan.resumed:
        return dataclasses.replace(load_checkpoint(folder.checkpoint), config=plan.config.to_tree())
    folder.require_free()
    return first_checkpoint(plan.config, plan.start, plan.adopted)
