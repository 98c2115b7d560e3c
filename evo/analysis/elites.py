"""The elites of a MAP-Elites run. An elite's number as a member is its place among them."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evo.algorithms.map_elites import MapElites
from evo.store.checkpoint import Checkpoint, load_checkpoint, saved_config
from evo.store.history import as_text_cell, to_csv
from evo.store.run_folder import RunFolder
from games.core.contract import Array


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


class SavedArchive(NamedTuple):
    """What a run of MAP-Elites has left. Do not change it: it is kept for the next caller."""

    algorithm: MapElites
    statistics: Array
    """Elites come from many generations, so they play with the statistics of the whole run."""


def saved_archive(folder: RunFolder) -> SavedArchive | None:
    """Return None where `map_elites_of` would."""
    if not folder.checkpoint.exists():
        return None
    status = folder.checkpoint.stat()
    return _read(folder.checkpoint.resolve(), (status.st_ino, status.st_mtime_ns))


@functools.lru_cache(maxsize=4)
def _read(path: Path, stamp: object) -> SavedArchive | None:
    if saved_config(path)["algo"]["name"] != MapElites.name:
        return None
    checkpoint = load_checkpoint(path)
    algorithm = map_elites_of(checkpoint)
    statistics = checkpoint.populations[0].next_statistics
    return SavedArchive(algorithm, statistics) if algorithm else None


def elites_csv(algorithm: MapElites) -> str:
    """Return the content of `archive.csv`."""
    elites = algorithm.elites()
    axes = [as_text_cell(name) for name in algorithm.axes]
    columns = ["member", *axes, "fitness", "trials", *(f"{name}_cell" for name in axes)]
    numbers = np.arange(len(elites.genomes))
    rows = np.column_stack([numbers, elites.places, elites.fitness, elites.trials, elites.cells])
    return to_csv(columns, rows)
