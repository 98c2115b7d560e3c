"""The CSV file with a row for each episode of an evaluation."""

from collections.abc import Mapping
from pathlib import Path

from evo.store.files import write_text
from evo.store.history import cell
from games.core.contract import Array

EPISODES = "episodes.csv"


def write_episodes(path: Path, seeds: Array, stats: Mapping[str, Array]) -> None:
    """Write a row for each episode. `seeds` and each stat have the shape (episodes,)."""
    columns = [seeds.tolist()] + [values.tolist() for values in stats.values()]
    lines = [",".join(["seed", *stats])]
    for row in zip(*columns, strict=True):
        lines.append(",".join(cell(value) for value in row))
    write_text(path, "\n".join(lines) + "\n")
