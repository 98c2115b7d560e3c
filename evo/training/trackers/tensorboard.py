"""TensorBoard. Its files lie in the run's folder."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from evo.config.tree import to_yaml
from evo.store import files
from evo.training.trackers.base import Cells, Tracker


class TensorBoard(Tracker):
    """The history is scalars, and the config is text. It has no artifacts, so those are copies."""

    name = "tensorboard"
    starts_afresh = True
    _writer: Any
    _generation = 0

    def open(self, run_id: str | None) -> str:
        from tensorboardX import SummaryWriter

        folder = self.folder.path / self.name
        for old in folder.glob("events.out.tfevents.*"):
            old.unlink()
        self._writer = SummaryWriter(str(folder.absolute()))
        # It reads text as Markdown, where an indented block stays as it is.
        self._writer.add_text("config", textwrap.indent(to_yaml(self.config.to_tree()), "    "), 0)
        return ""

    def log(self, rows: Sequence[Cells]) -> None:
        for self._generation, values in rows:
            for name, value in values.items():
                self._writer.add_scalar(name, value, self._generation)
        self._writer.flush()

    def log_result(self, figures: Mapping[str, float]) -> None:
        self.log([Cells(self._generation, dict(figures))])
        best = self.folder.best
        files.write_bytes(self.folder.path / self.name / "champion.npz", best.read_bytes())

    def close(self, ending: str) -> None:
        self._writer.close()
