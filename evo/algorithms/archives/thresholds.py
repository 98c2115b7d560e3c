"""CMA-MAE's thresholds: what a genome must beat in its cell to count as an improvement.

Each starts at a floor, and creeps up towards the fitness of the genomes that beat it. Only the
cells that a genome has come to are stored, in order.
"""

import numpy as np

from games.core.contract import Array


def no_thresholds() -> dict[str, Array]:
    """Return the arrays before the first generation."""
    return {"threshold_cells": np.zeros(0, np.int64), "thresholds": np.zeros(0)}


def raise_thresholds(
    state: dict[str, Array], cells: Array, fitness: Array, floor: float, rate: float
) -> Array:
    """Return by how much each genome beats the threshold of its cell, and then raise those.

    If k genomes beat a threshold t, it becomes (1 − rate)ᵏ · t + (1 − (1 − rate)ᵏ) · their mean.
    """
    visited, of_genome = np.unique(cells, return_inverse=True)
    rows = np.searchsorted(state["threshold_cells"], visited)
    is_new = np.append(state["threshold_cells"], -1)[rows] != visited
    if is_new.any():
        for key, new in (("threshold_cells", visited[is_new]), ("thresholds", floor)):
            state[key] = np.insert(state[key], rows[is_new], new)
        rows = np.searchsorted(state["threshold_cells"], visited)
    gains: Array = fitness - state["thresholds"][rows][of_genome]
    entered = np.bincount(of_genome, gains > 0)
    mean_gains = np.bincount(of_genome, np.maximum(gains, 0)) / np.maximum(entered, 1)
    state["thresholds"][rows] += (1 - (1 - rate) ** entered) * mean_gains
    return gains


def move_thresholds(state: dict[str, Array], cells: Array) -> None:
    """Give each threshold another cell, since the cells have grown. A cell keeps its highest."""
    order = np.argsort(-state["thresholds"], kind="stable")
    state["threshold_cells"], highest = np.unique(cells[order], return_index=True)
    state["thresholds"] = state["thresholds"][order[highest]]
