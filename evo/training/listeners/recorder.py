"""Keeps a run's folder up to date."""

import contextlib
import time

from evo.analysis.archive import archive_of, draw_archive
from evo.analysis.intervals import counted
from evo.analysis.run_curves import draw_run
from evo.analysis.style import save_figure
from evo.config.schema import Config
from evo.config.tree import to_yaml
from evo.exports.picture import to_png
from evo.rollout.faults import PlayError
from evo.signals import uninterrupted
from evo.store import files
from evo.store.checkpoint import Champion, Checkpoint
from evo.store.policy import Policy
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.training.listeners.base import Listener, Outcome
from evo.training.listeners.summary import champion_policy, summary_of
from games.errors import InputError

CHECKPOINT_SECONDS = 10
HISTORY_SECONDS = 1


class Recorder(Listener):
    """The checkpoint is the truth. Each other file is made from it, or from what came after it."""

    def __init__(self, folder: RunFolder, config: Config, now: Checkpoint) -> None:
        self._folder = folder
        self._config = config
        self._now = now
        self._saved: Checkpoint | None = None
        self._saved_at = time.monotonic()
        self._history_at = time.monotonic()

    def begin(self) -> None:
        """Make the folder agree with the checkpoint: what came after it will be played again."""
        folder, champion = self._folder, self._now.champion
        with uninterrupted():
            folder.remove_partial_files()
            folder.summary.unlink(missing_ok=True)
            folder.curves.unlink(missing_ok=True)
            folder.failed.unlink(missing_ok=True)
            self._save()
            files.write_text(folder.config, to_yaml(self._config.to_tree()))
            for generation, path in folder.champions().items():
                if champion is None or generation > champion.generation:
                    path.unlink()
            if champion is None:
                folder.best.unlink(missing_ok=True)
            else:
                self._write_champion(champion)

    def update(self, now: Checkpoint) -> None:
        if now.champion and now.champion is not self._now.champion:
            self._write_champion(now.champion)
        self._now = now
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save()
        elif time.monotonic() - self._history_at >= HISTORY_SECONDS or now.generations == 1:
            self._write_history(now)

    def end_training(self) -> None:
        self._save()

    def finish(self, outcome: Outcome) -> None:
        folder, final = self._folder, outcome.final
        policy = champion_policy(self._config, outcome.champion, outcome.test)
        self._write_champion(outcome.champion)
        policy.save(folder.best)
        self._write_history(final)
        # With the generation that a time limit reached, the file repeats the run on any machine.
        reached = {"generations": final.generations, "minutes": None, "steps": None}
        files.write_text(folder.config, to_yaml(self._config.to_tree() | reached))

        summary = summary_of(self._config, outcome)
        save_figure(draw_run(SavedRun(folder.path), summary), folder.curves)
        if archive := archive_of(final):
            save_figure(draw_archive({"": archive}), folder.archive)
        for name, frame in policy.pictures().items():
            with files.replacing(folder.path / f"{name}.png") as file:
                file.write(to_png(frame))
        files.write_json(folder.summary, summary)

    def fail(self, error: BaseException) -> None:
        """Save what can be saved, and note that on the error."""
        with contextlib.suppress(InputError):  # The disk may be full.
            self._save()
            if isinstance(error, PlayError) and error.genome is not None:
                Policy(self._config.player, error.genome).save(self._folder.failed)
                error.add_note(f"The genome is in {self._folder.failed}.")
        done = counted(self._saved.generations if self._saved else 0, "generation")
        error.add_note(f"{self._folder.path} keeps its checkpoint, with {done} done.")

    def _save(self) -> None:
        """Write the latest checkpoint, if that has not been done."""
        with uninterrupted():
            if self._saved is not self._now:
                self._now.save(self._folder.checkpoint)
                self._saved = self._now
                self._saved_at = time.monotonic()
                self._write_history(self._now)

    def _write_champion(self, champion: Champion) -> None:
        policy = champion_policy(self._config, champion)
        policy.save(self._folder.champion(champion.generation))
        policy.save(self._folder.best)

    def _write_history(self, now: Checkpoint) -> None:
        if now.generations:
            files.write_text(self._folder.history, now.history.to_csv())
        else:
            self._folder.history.unlink(missing_ok=True)
        self._history_at = time.monotonic()
