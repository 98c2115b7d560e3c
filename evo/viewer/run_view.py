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
    run, curves = SavedRun(path), {}
    summary = run.summary  # First: if it is there, the other files are final.
    for name, column in _CURVES.items():
        points = run.curve("generation", column).to_numpy(float) if column in run.history else []
        every = max(math.ceil(len(points) / _MOST_POINTS), 1)
        curves[name] = [point.tolist() for point in points[::-every][::-1]]
    scores = (
        dict(run.history[["generation", "score_val"]].dropna().to_numpy())
        if curves["validation"]
        else {}
    )
    champions = [{"generation": g, "score": scores.get(g)} for g in RunFolder(path).champions()]
    test = summary and {key: summary["test"][key] for key in ("score", "low", "high", "episodes")}
    return {"curves": curves, "champions": champions, "generations": len(run.history), "test": test}
