"""How an archive's elites did on test episodes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from evo.store import files
from games.core.contract import Array

_KIND = "archive test"


class Retest(NamedTuple):
    """A row for each elite, in the order of their numbers."""

    fitness: Array
    places: Array
    """(elites, axes)."""
    episodes: int
    """How many each has played."""

    def save(self, path: Path) -> None:
        """Write it atomically, as an .npz file."""
        meta = files.stamp(_KIND, {"episodes": self.episodes})
        files.write_archive(path, meta, {"fitness": self.fitness, "places": self.places})


def load_retest(path: Path, shape: tuple[int, int]) -> Retest:
    """Return the results of so many (elites, axes). Raise InputError if the file has others."""
    meta, arrays = files.read_archive(path, _KIND)
    with files.damage_reported(path):
        fitness, places = arrays["fitness"], arrays["places"]
        if (fitness.shape, places.shape) != (shape[:1], shape) or not np.isfinite(places).all():
            raise ValueError("it does not fit the elites of the run's checkpoint")
        return Retest(fitness, places, int(meta["episodes"]))
