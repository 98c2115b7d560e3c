"""Carries out a plan: trains, tests, and leaves a run folder that is whole at every moment."""

import dataclasses
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from evo.backends.scheduler import Backend
from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.policy import load_policy
from evo.store.run_folder import RunFolder, locked, new_folder
from evo.store.saved_run import SavedRun
from evo.training.evaluation import evaluate_policy
from evo.training.listeners.base import Listener, Listeners, Outcome
from evo.training.listeners.recorder import Recorder
from evo.training.listeners.summary import champion_policy
from evo.training.listeners.tensorboard import TensorBoardLog
from evo.training.loop import conclude, evolve, first_checkpoint
from evo.training.plan import Plan
from games.errors import InputError


def folder_for(plan: Plan) -> Path:
    """Return the folder for a plan, or refuse one that is taken."""
    folder = plan.folder or new_folder(plan.config.player.game.name)
    if not plan.resumed:
        RunFolder(folder).require_free()
    return folder


def is_finished(config: Config, folder: RunFolder, now: Checkpoint) -> bool:
    """Return whether a run has spent its budget, and all its results are whole."""
    run = SavedRun(folder.path)
    try:
        load_policy(folder.path, config.player.code)
        is_whole = run.summary and run.config and len(run.history) == now.generations
    except InputError:
        return False
    is_spent = config.is_spent(now.generations, now.seconds, now.steps)
    has_islands = config.run.islands == 1 or folder.islands.exists()
    return is_spent and bool(is_whole) and has_islands and folder.curves.exists()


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
    config, folder = plan.config, RunFolder(path)
    with locked(path), ExitStack() as stack:
        now = _opening(plan, folder)
        recorder = Recorder(folder, config, now, draws_on_worker=on_one_worker)
        audience = Listeners([recorder, *_configured_listeners(config, folder), *listeners])
        stack.enter_context(closing(audience))
        audience.status(f"Starting {config.backend.name}")
        if plan.resumed:
            if is_finished(config, folder, now):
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
            _train(config, now, backend, audience, on_one_worker)
        except BaseException as error:
            audience.fail(error)
            raise
    return True


def _configured_listeners(config: Config, folder: RunFolder) -> list[Listener]:
    """Return the listeners that a config asks for. A new one gets its line here."""
    listeners: list[Listener] = []
    if config.run.tensorboard:
        listeners.append(TensorBoardLog(folder.path / "tensorboard"))
    return listeners


def _train(
    config: Config, now: Checkpoint, backend: Backend, listener: Listener, on_one_worker: bool
) -> None:
    listener.status("Compiling")
    arena = Arena(backend, config.player, config.scorer)
    with closing(evolve(config, now, arena, on_one_worker)) as checkpoints:
        for now in checkpoints:
            listener.update(now)
    listener.end_training()

    listener.status("Testing the champion")
    final = conclude(config, now, arena)
    assert final.champion is not None  # Generation 0 is always validated.
    policy = champion_policy(config, final.champion).under_test_rules()
    if policy.player is not config.player:
        arena = Arena(backend, policy.player)
    test = evaluate_policy(policy, arena, config.test.episodes)
    listener.finish(Outcome(final, final.champion, test, backend))


def _opening(plan: Plan, folder: RunFolder) -> Checkpoint:
    """Return the run as it starts. The folder is looked at again, now that it is locked."""
    if plan.resumed:
        return dataclasses.replace(load_checkpoint(folder.checkpoint), config=plan.config.to_tree())
    folder.require_free()
    return first_checkpoint(plan.config, plan.start)
