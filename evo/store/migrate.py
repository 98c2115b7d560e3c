"""Brings what earlier releases stored up to today's format, as it is read. No file is changed.

Nothing else knows of an older format.
"""

from typing import Any

import numpy as np

from games.core.contract import Array

FORMAT = 2


def migrated_arrays(meta: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Array]:
    """Return the arrays of an .npz file as today's format has them."""
    if meta["kind"] == "checkpoint" and meta["format"] == 1:
        return _checkpoint_arrays(meta, dict(arrays))
    return arrays


def _checkpoint_arrays(meta: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Array]:
    """In format 1, a running scale followed the genes of each genome."""
    scale = arrays.pop("scale", np.zeros(0, np.float32))

    def split(name: str) -> Array:
        """Cut the scale off some genomes, and return it."""
        genes = arrays[name].shape[-1] - len(scale)
        arrays[name], scales = np.split(arrays[name], [genes], axis=-1)
        return scales

    if len(scale):  # Such a run has no islands.
        played = split("genomes") if "genomes" in arrays else arrays["samples.tail"][None]
        arrays["statistics"] = played[0] if len(played) else scale
        arrays["evaluator.scale"] = scale
    for name in [name for name in arrays if name.endswith("fitness") and "algorithm." not in name]:
        arrays.setdefault(name.removesuffix("fitness") + "statistics", scale)
    if "champion" in arrays:
        arrays["champion_statistics"] = split("champion")
    if "hall.genomes" in arrays:
        arrays["hall.statistics"] = split("hall.genomes")
        arrays["hall.champion_statistics"] = split("hall.champion")
    return {
        f"evaluator.{name}" if name.startswith("hall.") else name: array
        for name, array in arrays.items()
    }
