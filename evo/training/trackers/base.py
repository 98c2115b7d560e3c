"""What a tracker must be able to do. Its methods are called in one thread, and may fail."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from evo.config.schema import Config
from evo.config.tree import Tree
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

    def open(self, place: Tree) -> Tree:
        """Go on with the tracked run at `place`, or start one if that is empty. Log the config.

        Return the run's place: its `id`, and whatever else is needed to find it again. It is
        another if the run has had to start anew.
        """
        raise NotImplementedError

    def log(self, rows: Sequence[Cells]) -> None:
        """Log more of the history."""
        raise NotImplementedError

    def log_result(self, figures: Cells) -> None:
        """Log the test's figures, and the champion, which is in the run's folder."""
        raise NotImplementedError

    def close(self, ending: str) -> None:
        """End the tracked run, as "finished", "stopped" or "failed"."""
        raise NotImplementedError
