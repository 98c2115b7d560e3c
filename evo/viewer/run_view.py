"""A run's curves and champions, read afresh at each request."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from evo.analysis.elites import saved_archive
from evo.analysis.intervals import number
from evo.analysis.projection import projected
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
        {"generation": index, "score": validation_scores.get(index), "stamp": stamp_of(file)}
        for index, file in RunFolder(path).champions().items()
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
        "choice": _members(run) if summary else None,
    }


def _members(run: SavedRun) -> Tree | None:
    """Return a finished run's front or map of elites, if it has either.

    A member's `box` has its low and high end on each of the two axes. On a front those are equal,
    and its `merit`, which shades a cell, is None. An elite behind a fitter one has no box.
    """
    if front := run.front:
        members: list[Tree] = []
        for index, row in enumerate(
            np.where(np.isnan(front.means), front.val, front.means).tolist()
        ):
            words = _words(index, front.objectives, row)
            members.append({"box": [[row[0]] * 2, [row[1]] * 2], "merit": None, "words": words})
        return {"title": "The front", "axes": front.objectives[:2], "members": members}
    saved = saved_archive(RunFolder(run.path))
    if saved is None:
        return None
    elites = saved.optimistic.elites()
    boxes = projected(saved.optimistic, range(min(len(saved.axes), 2)))
    members = []
    for index, merit in enumerate(elites.fitness.tolist()):
        words = _words(index, [*saved.axes, "fitness"], [*elites.places[index], merit])
        if saved.retest:
            words += f" in training, and {number(saved.retest.fitness[index])} on test episodes"
        members.append({"box": None, "merit": merit, "words": words})
    for at in np.argwhere(boxes.elites >= 0):
        box = [ends[one : one + 2].tolist() for ends, one in zip(boxes.edges, at, strict=True)]
        members[boxes.elites[*at]]["box"] = [*box, [0, 1]][:2]
    return {"title": "The map of elites", "axes": saved.axes[:2], "members": members}


def _words(member: int, names: Sequence[str], values: Iterable[float]) -> str:
    figures = (f"{name} {number(value)}" for name, value in zip(names, values, strict=True))
    return f"Member {member}: {', '.join(figures)}"


def _points(run: SavedRun, column: str) -> list[tuple[float, float]]:
    """Return (generation, value) for each row of the history that has a value in `column`."""
    table = run.history.reindex(columns=["generation", column]).dropna()
    return [(float(generation), float(value)) for generation, value in table.to_numpy()]


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return at most _MOST_POINTS evenly spaced points, of which the last point is always one."""
    stride = max(math.ceil(len(points) / _MOST_POINTS), 1)
    last_to_first = points[::-stride]
    return last_to_first[::-1]
