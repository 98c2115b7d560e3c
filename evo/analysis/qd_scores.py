"""Makes the QD scores and coverages of several runs comparable, where that can be done."""

from collections.abc import Sequence
from typing import Any

from evo.analysis.elites import may_have_archive
from evo.config.function import is_exact
from evo.config.tree import Tree
from evo.store.saved_run import SavedRun

QD_SCORE, COVERAGE, ELITES, OFFSET = "qd_score", "coverage", "elites", "qd_offset"
QD_METRICS = (QD_SCORE, COVERAGE, ELITES)


def counted_from(offset: float, figures: Any) -> Any:
    """Return the QD score of a row or a history, as it is from another offset."""
    return figures[QD_SCORE] + figures[ELITES] * (figures[OFFSET] - offset)


def align_qd_scores(runs: Sequence[SavedRun]) -> None:
    """Count all QD scores from the lowest offset that any run has had. No file changes."""
    runs = [run for run in runs if may_have_archive(run.config) and OFFSET in run.history]
    lowest = min((run.history[OFFSET].min() for run in runs), default=0)
    for run in runs:
        run.history[QD_SCORE], run.history[OFFSET] = counted_from(lowest, run.history), lowest
        if archive := _summary_of(run):
            for figures in filter(None, (archive["optimistic"], archive["corrected"])):
                if figures[QD_SCORE] is not None:
                    figures[QD_SCORE] = counted_from(lowest, archive | figures)
            archive[OFFSET] = lowest


def archive_figures(run: SavedRun, split: str) -> dict[str, float]:
    """Return the figures of a run's archive that stand beside its champion's, if it has any."""
    kind = "corrected" if split == "test" else "optimistic" if is_exact(run.config) else ""
    figures = _summary_of(run).get(kind) or {}
    return {name: figures[name] for name in QD_METRICS if figures.get(name) is not None}


def have_same_cells(runs: Sequence[SavedRun]) -> bool:
    """Return whether the finished runs' archives all have the same axes, ranges and cells."""
    archives = filter(None, map(_summary_of, runs))
    return len({repr([one[key] for key in ("axes", "ranges", "cells")]) for one in archives}) < 2


def coverage_counts(runs: Sequence[SavedRun]) -> set[bool]:
    """Return, for all rows with that column, whether it counts the elites and is no share."""
    histories = [run.history for run in runs if COVERAGE in run.history]
    return {bool(row) for one in histories for row in one[COVERAGE] == one.get(ELITES)}


def _summary_of(run: SavedRun) -> Tree:
    archive: Tree = (run.summary or {}).get("archive", {})
    return archive
