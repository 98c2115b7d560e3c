"""The events of a run, and the base class of what reacts to them."""

from collections.abc import Sequence
from typing import NamedTuple

from evo.analysis.elites import RunArchive
from evo.backends.dispatcher import Backend
from evo.store.checkpoint import Champion, Checkpoint
from evo.training.front import Member
from evo.training.held_out import Evaluation
from games.core.drawing import Frame


class EarlierChampion(NamedTuple):
    """A champion that was reported before a resume, validated beside the present one."""

    file: str
    """Its path in the run's folder."""
    generation: int
    val_score: float
    val_select: float
    champion_select: float
    """The present champion's value by `select`, on the same episodes."""


class Outcome(NamedTuple):
    """A run that has ended, and has been tested."""

    final: Checkpoint
    """The run after its closing validation."""
    champion: Champion
    test: Evaluation | None
    """None if `test.episodes` is 0."""
    backend: Backend
    stopped_by: str
    """The key of the limit that was reached, or "solve", "stop" or "callback"."""
    members: Sequence[Member] = ()
    """With objectives, the front."""
    ends: Frame | None = None
    """Where the last generation's episodes ended, if the game can draw that."""
    better: EarlierChampion | None = None
    """The best champion that was reported before a resume, if it beats this one on validation."""
    archive: RunArchive | None = None
    """If the algorithm keeps one."""


class Listener:
    """Is told how a run is going. A subclass writes the methods that it needs."""

    def status(self, text: str) -> None:
        """Something other than a generation is under way."""

    def update(self, now: Checkpoint) -> None:
        """A generation has ended, or several where the workers breed."""

    def end_training(self) -> None:
        """The last generation has ended, and the test comes next."""

    def finish(self, outcome: Outcome) -> None:
        """The champion has been tested."""

    def fail(self, error: BaseException) -> None:
        """An error or an interruption is ending the run. Notes may be added to it."""

    def close(self) -> None:
        """The run is over, whichever way."""


class Listeners(Listener):
    """Tells several listeners, in their order."""

    def __init__(self, listeners: Sequence[Listener]) -> None:
        self._listeners = listeners

    def status(self, text: str) -> None:
        for listener in self._listeners:
            listener.status(text)

    def update(self, now: Checkpoint) -> None:
        for listener in self._listeners:
            listener.update(now)

    def end_training(self) -> None:
        for listener in self._listeners:
            listener.end_training()

    def finish(self, outcome: Outcome) -> None:
        for listener in self._listeners:
            listener.finish(outcome)

    def fail(self, error: BaseException) -> None:
        for listener in self._listeners:
            listener.fail(error)

    def close(self) -> None:
        for listener in self._listeners:
            listener.close()
