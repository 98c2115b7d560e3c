"""Mirrors a run's history as TensorBoard scalars."""

import math
from pathlib import Path

from evo.store.history import History


class TensorBoardLog:
    """Starts afresh each time, so that a resumed run has no generation twice."""

    def __init__(self, folder: Path) -> None:
        from tensorboardX import SummaryWriter

        for old in folder.glob("events.out.tfevents.*"):
            old.unlink()
        self._writer = SummaryWriter(str(folder.absolute()), flush_secs=5)
        self._written: dict[int, set[str]] = {0: set()}

    def write(self, history: History) -> None:
        """Log the cells that are new. The last row may have gained some."""
        (first,) = self._written
        for generation in range(first, len(history.lines)):
            row = {
                name: value
                for name, value in history.row(generation).items()
                if not math.isnan(value)
            }
            for name in row.keys() - self._written.get(generation, set()) - {"generation"}:
                self._writer.add_scalar(name, row[name], generation)
            self._written = {generation: set(row)}

    def close(self) -> None:
        self._writer.close()
