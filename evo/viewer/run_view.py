"""A run's curves and champions, read afresh at each request."""

import math
from pathlib import Path

from evo.config.tree import Tree
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun

_MOST_POINTS = 300
_CURVES = {
    "best in training": "score_best",
    "population mean": "score_mean",
    "validation": "score_val",
}


def describe_run(path: Path) -> Tree:
    run = SavedRun(path)
    summary = run.summary  # First: if it is there, the other files are final.
    curves = {name: _points(run, column) for name, column in _CURVES.items()}
    scores = dict(curves["validation"])
    return {
        "curves": {name: _thinned(points) for name, points in curves.items()},
        "champions": [
            {"generation": g, "score": scores.get(g)} for g in RunFolder(path).champions()
        ],
        "generations": len(run.history),
        "test": summary and {key: summary["test"][key] for key in ("score", "low", "high")},
    }


def _points(run: SavedRun, column: str) -> list[tuple[float, float]]:
    table = run.history.reindex(columns=["generation", column]).dropna()
    return [(float(generation), float(value)) for generation, value in table.to_numpy()]


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The last point is always kept."""
    return points[:: -max(math.ceil(len(points) / _MOST_POINTS), 1)][::-1]
