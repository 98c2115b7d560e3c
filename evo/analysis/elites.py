"""The elites of a MAP-Elites run. An elite's number as a member is its place among them."""

import functools
from pathlib import Path

import numpy as np

from evo.algorithms.map_elites import MapElites
from evo.store.checkpoint import Checkpoint, load_checkpoint, saved_config
from evo.store.history import as_text_cell, to_csv
from evo.store.run_folder import RunFolder


def map_elites_of(checkpoint: Checkpoint) -> MapElites | None:
    """Return a run's algorithm, or None if that is not MAP-Elites or has not finished a generation.

    If the run has several populations, each cell has the best of them all.
    """
    settings = dict(checkpoint.config["algo"])
    if settings.pop("name") != MapElites.name or checkpoint.generations == 0:
        return None
    first = checkpoint.populations[0]
    pop, genes = len(first.genomes), first.state["genomes"].shape[1]
    algorithms = []
    for population in checkpoint.populations:
        algorithms.append(MapElites(genes=genes, pop=pop, **settings))
        algorithms[-1].state = dict(population.state)
    algorithm, *others = algorithms
    for other in others:
        algorithm.take_in(other.emigrants(count=len(other.state["fitness"])))
    return algorithm


def saved_map_elites(folder: RunFolder) -> MapElites | None:
    """Return the same for a run folder. Do not change it: it is kept for the next caller."""
    if not folder.checkpoint.exists():
        return None
    status = folder.checkpoint.stat()
    return _read(folder.checkpoint.resolve(), (status.st_ino, status.st_mtime_ns))


@functools.lru_cache(maxsize=4)
def _read(checkpoint: Path, stamp: object) -> MapElites | None:
    is_map_elites = saved_config(checkpoint)["algo"]["name"] == MapElites.name
    return map_elites_of(load_checkpoint(checkpoint)) if is_map_elites else None


def elites_csv(algorithm: MapElites) -> str:
    """Return the content of `archive.csv`."""
    elites = algorithm.elites()
    axes = [as_text_cell(name) for name in algorithm.axes]
    columns = ["member", *axes, "fitness", "trials", *(f"{name}_cell" for name in axes)]
    numbers = np.arange(len(elites.genomes))
    rows = np.column_stack([numbers, elites.places, elites.fitness, elites.trials, elites.cells])
    return to_csv(columns, rows)
