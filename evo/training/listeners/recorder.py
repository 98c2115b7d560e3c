"""Keeps a run's folder up to date."""

import contextlib
import logging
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
        self._is_history_held = False

    def begin(self) -> None:
        """Make the folder agree with the checkpoint: what came after it will be played again.

        Nothing is replaced or removed until every new file is written, so that a full disk costs a
        finished run none of its results.
        """
        folder, now, champion = self._folder, self._now, self._now.champion
        config_text = to_yaml(self._config.to_tree())
        with uninterrupted(), contextlib.closing(files.Drafts()) as drafts:
            folder.remove_partial_files()
            drafts.write(folder.checkpoint, now.save)
            drafts.write(folder.config, lambda path: files.write_text(path, config_text))
            if champion:
                policy = champion_policy(self._config, champion)
                drafts.write(folder.champion(champion.generation), policy.save)
                drafts.write(folder.best, policy.save)
            # The history goes first: a spreadsheet may hold it, and then nothing has changed yet.
            if now.generations:
                history_text = now.history.to_csv()
                drafts.write(folder.history, lambda path: files.write_text(path, history_text))
                drafts.publish(folder.history)
            else:
                files.remove(folder.history)
            for path in (folder.summary, folder.curves, folder.failed):
                files.remove(path)
            drafts.publish_rest()
            self._saved = now
            self._saved_at = self._history_at = time.monotonic()
            for generation, path in folder.champions().items():
                if champion is None or generation > champion.generation:
                    files.remove(path)
            if champion is None:
                files.remove(folder.best)

    def update(self, now: Checkpoint) -> None:
        if now.champion and now.champion is not self._now.champion:
            self._write_champion(now.champion)
        self._now = now
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save()
        elif self._is_history_held:
            return  # Each try takes a moment, so the next waits for the checkpoint.
        elif time.monotonic() - self._history_at >= HISTORY_SECONDS or now.generations == 1:
            self._update_history(now)

    def end_training(self) -> None:
        self._save()

    def finish(self, outcome: Outcome) -> None:
        folder, final = self._folder, outcome.final
        policy = champion_policy(self._config, outcome.champion, outcome.test)
        self._write_champion(outcome.champion)
        policy.save(folder.best)
        files.write_text(folder.history, final.history.to_csv())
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
                self._update_history(self._now)

    def _write_champion(self, champion: Champion) -> None:
        policy = champion_policy(self._config, champion)
        policy.save(self._folder.champion(champion.generation))
        policy.save(self._folder.best)

    def _update_history(self, now: Checkpoint) -> None:
        """Write the history, unless another program holds it. The checkpoint has it as well."""
        try:
            files.write_text(self._folder.history, now.history.to_csv())
            self._is_history_held = False
        except files.FileInUseError:
            if not self._is_history_held:
                logging.getLogger("evo").warning(
                    f"{self._folder.history} is open in another program, so it is not kept up to "
                    "date. Close it there before the run ends."
                )
            self._is_history_held = True
        self._history_at = time.monotonic()
