"""Carries out a plan: trains, tests, and leaves a run folder that is whole at every moment."""

import dataclasses
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from evo.config.schema import Config
from evo.play.backend import Backend
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.run_folder import RunFolder, locked, new_folder
from evo.store.saved_run import SavedRun
from evo.training.evaluation import evaluate_policy
from evo.training.loop import conclude, evolve, first_checkpoint
from evo.training.plan import Plan
from evo.training.recorder import Recorder
from games.errors import InputError


class Listener:
    """Is told how a run is going. This one does nothing about it."""

    def status(self, text: str) -> None:
        """Something other than a generation is under way."""

    def update(self, now: Checkpoint) -> None:
        """A generation has ended."""


def folder_for(plan: Plan) -> Path:
    """Return the folder for a plan, or refuse one that is taken."""
    folder = plan.folder or new_folder(plan.config.player.game.name)
    if not plan.resumed:
        RunFolder(folder).require_free()
    return folder


def is_finished(config: Config, folder: RunFolder, now: Checkpoint) -> bool:
    """Whether a run has spent its budget, and all its results are whole."""
    run = SavedRun(folder.path)
    try:
        is_whole = run.summary and run.best and run.config and len(run.history) == now.generations
    except InputError:
        return False
    spent = config.is_spent(now.generations, now.seconds, now.steps)
    return spent and bool(is_whole) and folder.curves.exists()


def carry_out(
    plan: Plan, path: Path, launcher: AbstractContextManager[Backend], listener: Listener
) -> bool:
    """Run `plan` in the folder `path`. Return False if there was nothing left to do.

    `launcher` is entered only once the folder is ours.
    """
    config, folder = plan.config, RunFolder(path)
    with locked(path), ExitStack() as stack:
        recorder = stack.enter_context(closing(Recorder(folder, config, _opening(plan, folder))))
        listener.status(f"Starting {config.backend.name}")
        if plan.resumed:
            if is_finished(config, folder, recorder.now):
                return False
            backend = stack.enter_context(launcher)
            recorder.begin()  # Only now that the run is sure to go on does the folder change.
        else:
            recorder.begin()  # From here on, even a kill leaves something to resume.
            try:
                backend = stack.enter_context(launcher)
            except InputError:
                folder.checkpoint.unlink()
                folder.config.unlink()
                raise
        try:
            _train(recorder, backend, listener)
        except BaseException as error:
            recorder.salvage(error)
            raise
    return True


def _train(recorder: Recorder, backend: Backend, listener: Listener) -> None:
    config = recorder.config
    listener.status("Compiling")
    backend.prepare(config.player)
    for latest in evolve(config, recorder.now, backend):
        recorder.update(latest)
        listener.update(latest)
    recorder.save()

    listener.status("Testing the champion")
    final = conclude(config, recorder.now, backend)
    assert final.champion is not None  # Generation 0 is always validated.
    policy = recorder.policy(final.champion).under_test_rules()
    test = evaluate_policy(policy, backend, config.test.episodes)
    recorder.finish(final, final.champion, test, backend)


def _opening(plan: Plan, folder: RunFolder) -> Checkpoint:
    """Return the run as it starts. The folder is looked at again, now that it is locked."""
    if plan.resumed:
        return dataclasses.replace(load_checkpoint(folder.checkpoint), config=plan.config.to_tree())
    folder.require_free()
    return first_checkpoint(plan.config, plan.start)
