"""TensorBoard. Its files lie in the run's folder."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evo.config.tree import Tree, to_yaml
from evo.store import files
from evo.training.trackers.base import Cells, Tracker


class TensorBoard(Tracker):
    """The history is scalars, and the config is text. It has no artifacts, so those are copies."""

    name = "tensorboard"
    starts_afresh = True
    _writer: Any

    def open(self, place: Tree) -> Tree:
        from tensorboardX import SummaryWriter

        folder = self.folder.path / self.name
        for old in filter(_is_ours, folder.glob("events.out.tfevents.*")):
            old.unlink()
        self._writer = SummaryWriter(str(folder.absolute()))
        # It reads text as Markdown, where an indented block stays as it is.
        self._writer.add_text("config", textwrap.indent(to_yaml(self.config.to_tree()), "    "), 0)
        return {"id": ""}

    def log(self, rows: Sequence[Cells]) -> None:
        for generation, values in rows:
            for name, value in values.items():
                self._writer.add_scalar(name, value, generation)
        self._writer.flush()

    def log_result(self, figures: Cells) -> None:
        self.log([figures])
        best = self.folder.best
        files.write_bytes(self.folder.path / self.name / "champion.npz", best.read_bytes())

    def close(self, ending: str) -> None:
        self._writer.close()


def _is_ours(events: Path) -> bool:
    """Return whether an events file begins with our config. A program may write its own there."""
    with events.open("rb") as file:
        start = file.read(1024)
    return b"config/text_summary" in start and b"    game:\n" in start
