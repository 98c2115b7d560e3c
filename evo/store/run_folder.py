"""The files of a run, and the lock that gives them one writer."""

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from evo.store import files
from evo.store.policy import BEST
from games.errors import InputError

_LOCK = ".lock"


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
    def best(self) -> Path:
        return self.path / BEST

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def summary(self) -> Path:
        """Written last: a run that has it is finished."""
        return self.path / "summary.json"

    @property
    def curves(self) -> Path:
        return self.path / "curves.png"

    def champion(self, generation: int) -> Path:
        return self.path / "champions" / f"{generation:06}.npz"

    def champions(self) -> dict[int, Path]:
        """Return the file of each generation that set a new validation best, oldest first."""
        paths = self.champion(0).parent.glob("*.npz")
        return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdecimal()))

    def require_free(self) -> None:
        """Refuse a place where a new run would overwrite something, or cannot be made."""
        files.require_writable(self.checkpoint)
        if self.checkpoint.exists():
            raise InputError(
                f"out={self.path} already holds a run. Go on with resume={self.path}, "
                "or choose another folder."
            )
        own = (self.config, self.history, self.best, self.summary, self.curves)
        for path in (*own, *self.champions().values()):
            if path.exists():
                raise InputError(
                    f"out={self.path} already holds {path.name}. Choose another folder."
                )

    def remove_partial_files(self) -> None:
        """Remove what a killed process was in the middle of writing."""
        for folder in (self.path, self.champion(0).parent):
            for path in folder.glob(files.PARTIAL_FILES):
                path.unlink()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder and be its only writer. The system frees the lock if the process is killed."""
    import filelock

    lock = filelock.FileLock(folder / _LOCK, timeout=0)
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
        if [path.name for path in folder.iterdir()] in ([], [_LOCK]):
            with contextlib.suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def claim_new_folder(name: str) -> Path:
    """Make a folder in `runs/` that no other process has, named by `name` and the time."""
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            path.mkdir(parents=True)
        except OSError as error:
            if path.exists():
                continue
            raise InputError(f"{path} cannot be made: {error.strerror}. Give out=FOLDER.") from None
        break
    return path
