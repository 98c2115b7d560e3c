"""Mirrors a run's history as TensorBoard scalars."""

import math
from pathlib import Path
from typing import Any

from evo.store.checkpoint import Checkpoint
from evo.store.history import History
from evo.training.listeners.base import Listener, Outcome

_FLUSH_SECONDS = 5


class TensorBoardLog(Listener):
    """Starts afresh with each run or resume, so that no generation is in the log twice."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: Any = None
        self._last_generation = 0
        self._last_columns: set[str] = set()
        """What has been logged of the last generation. The closing validation adds to its row."""

    def update(self, now: Checkpoint) -> None:
        self._log(now.history)

    def finish(self, outcome: Outcome) -> None:
        self._log(outcome.final.history)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _log(self, history: History) -> None:
        self._writer = self._writer or self._new_writer()
        for generation in range(self._last_generation, len(history.lines)):
            if generation > self._last_generation:
                self._last_generation = generation
                self._last_columns = set()
            for name, value in history.row(generation).items():
                if (
                    name not in self._last_columns
                    and name != "generation"
                    and not math.isnan(value)
                ):
                    self._writer.add_scalar(name, value, generation)
                    self._last_columns.add(name)

    def _new_writer(self) -> Any:
        from tensorboardX import SummaryWriter

        for old in self._folder.glob("events.out.tfevents.*"):
            old.unlink()
        return SummaryWriter(str(self._folder.absolute()), flush_secs=_FLUSH_SECONDS)
