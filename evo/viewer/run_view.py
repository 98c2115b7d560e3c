"""A run's curves and champions, read afresh at each request."""

import math
from pathlib import Path

from evo.config.tree import Tree
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.viewer.catalogue import stamp_of

_MOST_POINTS = 300
_CURVES = {
    "best in training": "score_best",
    "population mean": "score_mean",
    "validation": "score_val",
}


def describe_run(path: Path) -> Tree:
    """Return what the page shows of a run: its curves, champions, generations and test score.

    A curve is a list of (generation, score). `test` is None until the run has been tested.
    """
    run = SavedRun(path)
    summary = run.summary  # It is read first: if it is there, the other files are final.
    curves = {name: _points(run, column) for name, column in _CURVES.items()}
    validation_scores = dict(curves["validation"])
    champions = [
        {"generation": number, "score": validation_scores.get(number), "stamp": stamp_of(file)}
        for number, file in RunFolder(path).champions().items()
    ]
    test = None
    if summary and summary["test"]:
        test = {key: summary["test"][key] for key in ("score", "low", "high")}
    return {
        "curves": {name: _thinned(points) for name, points in curves.items()},
        "champions": champions,
        "generations": len(run.history),
        "test": test,
        "isFinished": summary is not None,
    }


def _points(run: SavedRun, column: str) -> list[tuple[float, float]]:
    """Return (generation, value) for each row of the history that has a value in `column`."""
    table = run.history.reindex(columns=["generation", column]).dropna()
    return [(float(generation), float(value)) for generation, value in table.to_numpy()]


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return at most _MOST_POINTS evenly spaced points, of which the last point is always one."""
    stride = max(math.ceil(len(points) / _MOST_POINTS), 1)
    last_to_first = points[::-stride]
    return last_to_first[::-1]
