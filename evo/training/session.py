"""Carries out a plan: trains, tests, and leaves a run folder that is whole at every moment."""

import dataclasses
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from evo.play.backend import Backend
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.run_folder import RunFolder, claim_new_folder, locked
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


def claim_folder(plan: Plan) -> Path:
    """Return the folder for a plan, or refuse one that is taken."""
    if plan.folder is None:
        return claim_new_folder(plan.config.player.game.name)
    if not plan.resumed:
        RunFolder(plan.folder).require_free()
    return plan.folder


def carry_out(
    plan: Plan, path: Path, launcher: AbstractContextManager[Backend], listener: Listener
) -> bool:
    """Run `plan` in the folder `path`. Return False if there was nothing left to do.

    `launcher` is entered only once the folder is ours.
    """
    config, folder = plan.config, RunFolder(path)
    with locked(path), ExitStack() as stack:
        if plan.resumed:
            now = dataclasses.replace(load_checkpoint(folder.checkpoint), config=config.to_tree())
            if folder.summary.exists() and config.is_spent(now.generations, now.seconds, now.steps):
                return False
        else:
            folder.require_free()
            now = first_checkpoint(config, plan.start)
        recorder = stack.enter_context(closing(Recorder(folder, config, now)))
        del now  # Large populations: let go of each generation as it passes.
        if not folder.summary.exists():
            recorder.begin()  # From here on, even a kill leaves something to resume.

        listener.status(f"Starting {config.backend.name}")
        try:
            backend = stack.enter_context(launcher)
        except InputError:
            if not plan.resumed:
                folder.checkpoint.unlink()
                folder.config.unlink()
            raise
        if folder.summary.exists():
            recorder.begin()  # A finished run keeps its results until it is sure to go on.
        listener.status("Compiling")
        backend.prepare(config.player)

        try:
            for latest in evolve(config, recorder.now, backend):
                recorder.update(latest)
                listener.update(latest)
        except Exception as error:
            done = recorder.now.generations
            error.add_note(f"The run stopped in generation {done}. {path} keeps its checkpoint.")
            raise
        finally:
            recorder.save()

        listener.status("Testing the champion")
        final = conclude(config, recorder.now, backend)
        assert final.champion is not None  # Generation 0 is always validated.
        policy = recorder.policy(final.champion).under_test_rules()
        test = evaluate_policy(policy, backend, config.test.episodes)
        recorder.finish(final, final.champion, test, backend)
    return True
