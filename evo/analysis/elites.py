"""The archive that a run has left. An elite's number as a member is its place among the elites."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import numpy as np

from evo.algorithms.archives.archive import Archive
from evo.algorithms.archives.base import archive_in
from evo.algorithms.archives.cells import cell_count
from evo.config.tree import Tree
from evo.store.checkpoint import Checkpoint, load_checkpoint, saved_config
from evo.store.history import as_text_cell, to_csv
from evo.store.retest import Retest, load_retest
from evo.store.run_folder import RunFolder
from games.core.contract import Array


@dataclasses.dataclass(frozen=True, eq=False)
class RunArchive:
    """A run's archive. Do not change it: it is kept for the next caller."""

    axes: tuple[str, ...]
    optimistic: Archive
    """As training has left it. Its values are the best of many noisy means."""
    statistics: Array
    """Elites come from many generations, so they play with the statistics of the whole run."""
    retest: Retest | None = None

    @functools.cached_property
    def corrected(self) -> Archive | None:
        """The elites as their test episodes place them, if they have played any."""
        retest = self.retest
        return self.optimistic.corrected(retest.fitness, retest.places) if retest else None

    def counted_from(self, offset: float) -> "RunArchive":
        """Return it with another offset for its QD scores."""
        optimistic = self.optimistic.with_state({"qd_offset": np.array(offset)})
        return dataclasses.replace(self, optimistic=optimistic)

    def to_tree(self) -> Tree:
        """Return what `summary.json` says of it."""
        archive, corrected = self.optimistic, None
        if self.retest and self.corrected:
            corrected = _figures(self.corrected) | {"episodes": self.retest.episodes}
        return {
            "axes": list(self.axes),
            "ranges": archive.ranges.tolist(),
            "cells": cell_count(archive.cells),
            "qd_offset": archive.qd_offset,
            "optimistic": _figures(archive),
            "corrected": corrected,
        }

    def to_csv(self) -> str:
        """Return the content of `archive.csv`."""
        elites = self.optimistic.elites()
        axes = [as_text_cell(name) for name in self.axes]
        cells = [f"{name}_cell" for name in axes] if self.optimistic.is_grid else ["cell"]
        names = ["member", *axes, "fitness", "trials", *cells]
        numbers = np.arange(len(elites.fitness))
        columns = [numbers, elites.places, elites.fitness, elites.trials, elites.cells]
        if self.corrected:
            state = self.corrected.state
            names += [*(f"{name}_test" for name in (*axes, "fitness", *cells)), "holds_cell_test"]
            moved = np.unravel_index(state["cells"], self.corrected.cells.shape)
            columns += [state["places"], state["fitness"], *moved, state["is_elite"]]
        return to_csv(names, np.column_stack(columns))


def _figures(archive: Archive) -> dict[str, Any]:
    fitness, score = archive.state["fitness"][archive.elite_members], archive.qd_score
    return {
        "elites": len(fitness),
        "coverage": archive.coverage,
        "qd_score": score if np.isfinite(score) else None,
        "best_fitness": float(fitness.max()),
    }


def may_have_archive(config: Tree) -> bool:
    """Return whether a run's algorithm has the settings of an archive. It may be a user's."""
    return bool(config["algo"].keys() >= {"axes", "bins", "replay"})


def archive_of(checkpoint: Checkpoint) -> RunArchive | None:
    """Return a run's archive, or None if it has none or has not finished a generation.

    If the run has islands, each cell has the best of them all.
    """
    settings, first = checkpoint.config["algo"], checkpoint.populations[0]
    if not (may_have_archive(checkpoint.config) and np.any(first.state.get("is_elite"))):
        return None
    archive, *others = (archive_in(one.state, settings) for one in checkpoint.populations)
    return RunArchive(
        tuple(settings["axes"]),
        archive.merged(others),
        statistics=first.next_statistics,
    )


def saved_archive(folder: RunFolder) -> RunArchive | None:
    """Return the archive of a run's checkpoint, with its retest if the run is finished."""
    if not folder.checkpoint.exists():
        return None
    found = [path.stat() for path in (folder.checkpoint, folder.retest) if path.exists()]
    return _read(folder.path.resolve(), tuple((one.st_ino, one.st_mtime_ns) for one in found))


@functools.lru_cache(maxsize=4)
def _read(path: Path, stamp: object) -> RunArchive | None:
    folder = RunFolder(path)
    if not may_have_archive(saved_config(folder.checkpoint)):
        return None
    archive = archive_of(load_checkpoint(folder.checkpoint))
    if archive is None or not folder.retest.exists():
        return archive
    shape = (len(archive.optimistic.elite_members), len(archive.axes))
    return dataclasses.replace(archive, retest=load_retest(folder.retest, shape))
