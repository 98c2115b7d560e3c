"""The files of a run, and the lock that gives them one writer."""

import contextlib
import dataclasses
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from evo.store import files
from evo.store.checkpoint import load_checkpoint
from evo.store.policy import BEST
from games.errors import InputError

_LOCK = ".lock"
_CHAMPIONS = "champions"
_MEMBERS = "members"


@dataclasses.dataclass(frozen=True)
class RunFolder:
    """Where each file of a run lies."""

    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def history(self) -> Path:
        return self.path / "history.csv"

    @property
    def islands(self) -> Path:
        """The history of each island, if there are several."""
        return self.path / "islands.csv"

    @property
    def best(self) -> Path:
        return self.path / BEST

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def summary(self) -> Path:
        """The file that is written last, so a run that has it is finished."""
        return self.path / "summary.json"

    @property
    def curves(self) -> Path:
        return self.path / "curves.png"

    @property
    def archive(self) -> Path:
        return self.path / "archive.png"

    @property
    def archive_table(self) -> Path:
        return self.path / "archive.csv"

    @property
    def front(self) -> Path:
        return self.path / "front.png"

    @property
    def front_table(self) -> Path:
        return self.path / "front.csv"

    @property
    def failed(self) -> Path:
        """The genome that a user's code failed on."""
        return self.path / "failed.npz"

    @property
    def results(self) -> tuple[Path, ...]:
        """The files that are made from the checkpoint."""
        tables = (self.history, self.islands, self.archive_table, self.front_table)
        return self.config, *tables, self.best, self.summary, self.curves, self.archive, self.front

    def member(self, number: int) -> Path:
        """Return the file for a member of the front."""
        return self.path / _MEMBERS / f"{number}.npz"

    def members(self) -> list[Path]:
        """Return the files of the members that are there."""
        return [path for path in (self.path / _MEMBERS).glob("*.npz") if path.stem.isdecimal()]

    def champion(self, generation: int) -> Path:
        """Return the file for the champion that was found in a generation."""
        return self.path / _CHAMPIONS / f"{generation:06}.npz"

    def champions(self) -> dict[int, Path]:
        """Return the file of each generation that set a new validation best, oldest first."""
        paths = (self.path / _CHAMPIONS).glob("*.npz")
        numbered = [(int(path.stem), path) for path in paths if path.stem.isdecimal()]
        return dict(sorted(numbered))

    def has_begun(self) -> bool:
        """Return whether a run here has done a generation. If not, it holds nothing to lose."""
        if not self.checkpoint.exists():
            return False
        return self.best.exists() or load_checkpoint(self.checkpoint).generations > 0

    def require_free(self) -> None:
        """Raise InputError if a new run here would overwrite something, or cannot be written."""
        files.require_writable(self.checkpoint)
        if self.checkpoint.exists():
            if not self.has_begun():
                return
            raise InputError(
                f"out={self.path} already holds a run. Go on with resume={self.path}, "
                "or choose another folder."
            )
        for path in (*self.results, *self.champions().values(), *self.members()):
            if path.exists():
                raise InputError(
                    f"out={self.path} already holds {path.name}. Choose another folder."
                )

    def remove_partial_files(self) -> None:
        """Remove what a killed process was in the middle of writing."""
        for folder in (self.path, self.path / _CHAMPIONS, self.path / _MEMBERS):
            for path in folder.glob(files.PARTIAL_FILES):
                path.unlink()


def belongs_to_run(path: Path) -> bool:
    """Return whether `path` is, or would be, one of the files that a run writes for itself."""
    path = path.resolve()
    run = RunFolder(path.parent)
    if run.checkpoint.exists() and (path == run.checkpoint or path in run.results):
        return True
    run_above = RunFolder(path.parent.parent)
    return run_above.checkpoint.exists() and path.parent.name in (_CHAMPIONS, _MEMBERS)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and be its only writer during the block.

    Raise InputError if another process is writing to it, or if it cannot be written. The system
    frees the lock if the process is killed.
    """
    import filelock

    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another process is writing to {folder}. Wait for it, or stop it."
        ) from None
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):  # If nothing was written, leave no trace.
            if {path.name for path in folder.iterdir()} <= {_LOCK}:
                (folder / _LOCK).unlink(missing_ok=True)
                for path in new_folders:
                    path.rmdir()


def new_folder(name: str) -> Path:
    """Return a path in `runs/` for a new run, named by `name` and the time."""
    return Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}")
