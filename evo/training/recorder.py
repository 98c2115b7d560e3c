"""Keeps a run's folder up to date."""

import contextlib
import platform
import time
from importlib import metadata

from evo.analysis.archive import archive_of, draw_archive
from evo.analysis.intervals import counted
from evo.analysis.run_curves import draw_run
from evo.analysis.style import save_figure
from evo.config.compose import LIMITS
from evo.config.parts import plain
from evo.config.schema import Config
from evo.config.tree import Tree, to_yaml
from evo.exports.picture import to_png
from evo.play.backend import Backend
from evo.play.guard import PlayError
from evo.signals import uninterrupted
from evo.store import files
from evo.store.checkpoint import Champion, Checkpoint
from evo.store.policy import Policy
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SUMMARY_KIND, SavedRun
from evo.training.evaluation import Evaluation
from evo.training.tensorboard_log import TensorBoardLog
from games.errors import InputError

CHECKPOINT_SECONDS = 10
HISTORY_SECONDS = 1
_LIBRARIES = ("numpy", "numba", "ray", "hydra-core")


class Recorder:
    """The checkpoint is the truth. Each other file is made from it, or from what came after it."""

    def __init__(self, folder: RunFolder, config: Config, now: Checkpoint) -> None:
        self.folder, self.config, self.now = folder, config, now
        self._saved_at = self._history_at = time.monotonic()
        self._saved: Checkpoint | None = None
        self._log: TensorBoardLog | None = None

    def begin(self) -> None:
        """Make the folder agree with the checkpoint: what came after it will be played again."""
        folder, champion = self.folder, self.now.champion
        with uninterrupted():
            folder.remove_partial_files()
            folder.summary.unlink(missing_ok=True)
            folder.curves.unlink(missing_ok=True)
            folder.failed.unlink(missing_ok=True)
            self.save()
            files.write_text(folder.config, to_yaml(self.config.to_tree()))
            for generation, path in folder.champions().items():
                if champion is None or generation > champion.generation:
                    path.unlink()
            if champion is None:
                folder.best.unlink(missing_ok=True)
            else:
                self._write_champion(champion)

    def update(self, now: Checkpoint) -> None:
        """Take the run after another generation."""
        if now.champion and now.champion is not self.now.champion:
            self._write_champion(now.champion)
        self.now = now
        if self.config.run.tensorboard:
            self._log = self._log or TensorBoardLog(self.folder.path / "tensorboard")
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self.save()
        elif time.monotonic() - self._history_at >= HISTORY_SECONDS or now.generations == 1:
            self._write_history(now)

    def save(self) -> None:
        """Write the latest checkpoint, if that has not been done."""
        with uninterrupted():
            if self._saved is not self.now:
                self.now.save(self.folder.checkpoint)
                self._saved, self._saved_at = self.now, time.monotonic()
                self._write_history(self.now)

    def salvage(self, error: BaseException) -> None:
        """Save what can be saved of a run that `error` has ended, and note it on the error."""
        with contextlib.suppress(InputError):  # The disk may be full.
            self.save()
            if isinstance(error, PlayError) and error.genome is not None:
                Policy(self.config.player, error.genome).save(self.folder.failed)
                error.add_note(f"The genome is in {self.folder.failed}.")
        done = counted(self._saved.generations if self._saved else 0, "generation")
        error.add_note(f"{self.folder.path} keeps its checkpoint, with {done} done.")

    def finish(
        self, final: Checkpoint, champion: Champion, test: Evaluation, backend: Backend
    ) -> None:
        """Write the results. `final` is the checkpoint after the closing validation."""
        result = {**test.to_tree(), "game": plain(self.config.test_rules)}
        self._write_champion(champion)
        self.policy(champion, result).save(self.folder.best)
        self._write_history(final)
        # With the generation that a time limit reached, the file repeats the run on any machine.
        reached = {"generations": final.generations, "minutes": None, "steps": None}
        tree = self.config.to_tree() | reached
        files.write_text(self.folder.config, to_yaml(tree))
        summary = self._summary(final, champion, test, backend)
        save_figure(draw_run(SavedRun(self.folder.path), summary), self.folder.curves)
        if archive := archive_of(final):
            save_figure(draw_archive({"": archive}), self.folder.archive)
        for name, frame in self.policy(champion).pictures().items():
            with files.replacing(self.folder.path / f"{name}.png") as file:
                file.write(to_png(frame))
        files.write_json(self.folder.summary, summary)

    def close(self) -> None:
        if self._log:
            self._log.close()

    def policy(self, champion: Champion, test: Tree | None = None) -> Policy:
        """Return a champion with its record."""
        config = self.config
        val = {"episodes": config.val.episodes, "score": champion.score, "select": champion.value}
        test = test or {"game": plain(config.test_rules)}
        notes = {"generation": champion.generation, "val": val, "test": test}
        return Policy(config.player, champion.genome, notes)

    def _write_champion(self, champion: Champion) -> None:
        policy = self.policy(champion)
        policy.save(self.folder.champion(champion.generation))
        policy.save(self.folder.best)

    def _write_history(self, now: Checkpoint) -> None:
        if now.generations:
            files.write_text(self.folder.history, now.history.to_csv())
        else:
            self.folder.history.unlink(missing_ok=True)
        if self._log:
            self._log.write(now.history)
        self._history_at = time.monotonic()

    def _summary(
        self, final: Checkpoint, champion: Champion, test: Evaluation, backend: Backend
    ) -> Tree:
        trained = final.history.row(champion.generation)["score_best"]
        content = {
            "test": test.to_tree(),
            "champion": {
                "generation": champion.generation,
                "train_score": trained,
                "val_score": champion.score,
                "train_to_test_gap": trained - test.score,
            },
            "limits": {name: getattr(self.config.run, name) for name in LIMITS},
            "totals": {
                "generations": final.generations,
                "steps": final.steps,
                "val_steps": final.val_steps,
                "seconds": round(final.seconds, 3),
            },
            "backend": backend.name,
            "workers": len(backend.workers),
            "nodes": max(len(backend.nodes), 1),
            "versions": {"python": platform.python_version(), **_library_versions()},
        }
        return files.stamp(SUMMARY_KIND, content)


def _library_versions() -> dict[str, str]:
    found = (next(iter(metadata.distributions(name=name)), None) for name in _LIBRARIES)
    return {library.name: library.version for library in found if library}
