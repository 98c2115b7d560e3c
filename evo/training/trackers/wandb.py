"""Weights & Biases, wherever its own settings point: WANDB_PROJECT, WANDB_MODE and the rest."""

import os
import threading
from collections.abc import Sequence
from typing import Any

from evo.config.tree import Tree
from evo.training.trackers.base import Cells, Tracker

_opening = threading.Lock()
"""The jobs of a sweep share one background process, which the first of them starts."""


class WeightsAndBiases(Tracker):
    """It makes a run of its own, so one that the program has open is left alone."""

    name = "wandb"
    _run: Any

    def open(self, place: Tree) -> Tree:
        run_id = place.get("id")
        # An id means nothing in another project, where a resume would log only its own part.
        project = place.get("project") or os.environ.get("WANDB_PROJECT", "evo")
        with _opening:
            import wandb

            self._run = wandb.init(
                project=project,
                name=self.title,
                id=run_id,
                resume="allow" if run_id else None,
                reinit="create_new",
                dir=os.environ.get("WANDB_DIR", str(self.folder.path)),
                settings=wandb.Settings(console="off", quiet=True),
            )
        self._run.config.update(self.config.to_tree(), allow_val_change=True)
        self._run.define_metric("*", step_metric="generation")
        return {"id": str(self._run.id), "project": project}

    def log(self, rows: Sequence[Cells]) -> None:
        for generation, values in rows:
            self._run.log({"generation": generation, **values})

    def log_result(self, figures: Cells) -> None:
        import wandb

        self._run.summary.update(figures.values)
        champion = wandb.Artifact(f"champion-{self._run.id}", type="model")
        champion.add_file(str(self.folder.best))
        self._run.log_artifact(champion)

    def close(self, ending: str) -> None:
        self._run.finish(exit_code=1 if ending == "failed" else 0)
