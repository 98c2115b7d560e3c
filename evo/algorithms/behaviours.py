"""Reads each genome's behaviour from the stats that `tell` is given."""

from collections.abc import Sequence

import numpy as np

from games.core.contract import Array, Stats
from games.core.errors import InputError, suggest


def behaviours_in(stats: Stats, names: Sequence[str], pop: int) -> Array:
    """Return each genome's mean of these stats: (pop, names). Raise InputError if it has none."""
    means = np.empty((pop, len(names)))
    for column, name in enumerate(names):
        if name not in stats:
            raise InputError(f"tell() got no stat {name}. {suggest(name, stats)}")
        values = np.asarray(stats[name], np.float64)
        if values.shape[:1] != (pop,) or not values.size or not np.isfinite(values).all():
            raise InputError(f"Expected finite values of {name}, in a row for each genome.")
        means[:, column] = values if values.ndim == 1 else values.reshape(pop, -1).mean(axis=1)
    return means
