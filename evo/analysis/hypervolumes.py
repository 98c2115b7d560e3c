"""Puts the hypervolumes of several runs on one reference point, so that they can be compared."""

import numpy as np

from evo.algorithms.rankers.fronts import volumes_down_to
from evo.analysis.groups import Results
from evo.config.columns import HYPERVOLUME
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import RunFolder


def align_hypervolumes(results: Results) -> bool:
    """Measure the runs' columns again, from the lowest of their points. No file changes.

    Returns:
        Whether they now compare. They do not if the objectives differ, or if a run with a higher
        point has kept nothing to measure again, as when its `front.reference` was given.
    """
    runs = [run for group in results.groups for run in group.runs if HYPERVOLUME in run.history]
    if len({repr(run.config["objectives"]) for run in runs}) > 1:
        return False
    points = [
        run.front.reference if run.front else run.config["front"]["reference"] for run in runs
    ]
    if len(runs) < 2 or all(point and point == points[0] for point in points):
        return True
    paths = [RunFolder(run.path).checkpoint for run in runs]
    if not all(path.exists() for path in paths):
        return False
    saved = [(one.reference, one.front_volumes) for one in map(load_checkpoint, paths)]
    if not all(reference for reference, _ in saved):  # A run has only just begun.
        return False
    lowest = np.min([reference for reference, _ in saved], axis=0)
    if any(not len(volumes) and (lowest < reference).any() for reference, volumes in saved):
        return False
    for run, (_, volumes) in zip(runs, saved, strict=True):
        if len(volumes):
            by_generation = dict(enumerate(volumes_down_to(lowest, volumes[:, 0])))
            run.history[HYPERVOLUME] = run.history["generation"].map(by_generation)
    return True
