"""What a tracker must be able to do. Its methods are called in one thread, and may fail."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from evo.config.schema import Config
from evo.store.run_folder import RunFolder


class Cells(NamedTuple):
    """Values of one generation, by their columns. A generation's may come in two parts."""

    generation: int
    values: dict[str, float]


class Tracker:
    """One run in one tracker."""

    name: ClassVar[str]
    starts_afresh: ClassVar[bool] = False
    """Whether opening it drops all that it had, so that it needs the whole history again."""

    def __init__(self, config: Config, folder: RunFolder) -> None:
        self.config = config
        self.folder = folder

    @property
    def title(self) -> str:
        """What the tracker calls the run."""
        return self.folder.path.resolve().name

    def open(self, run_id: str | None) -> str:
        """Start a tracked run, or go on with that one. Log the config, and return the run's id."""
        raise NotImplementedError

    def log(self, rows: Sequence[Cells]) -> None:
        """Log more of the history."""
        raise NotImplementedError

    def log_result(self, figures: Mapping[str, float]) -> None:
        """Log the test's figures, and the champion, which is in the run's folder."""
        raise NotImplementedError

    def close(self, ending: str) -> None:
        """End the tracked run, as "finished", "stopped" or "failed"."""
        raise NotImplementedError
