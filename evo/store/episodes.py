"""The CSV file with a row for each episode of an evaluation."""

from collections.abc import Mapping
from pathlib import Path

from evo.config.tree import read_text
from evo.store.files import require_writable, write_text
from evo.store.history import cell
from games.contract import Array
from games.errors import InputError

EPISODES = "episodes.csv"


def require_replaceable(path: Path) -> None:
    """Raise InputError if `path` cannot be written, or holds anything but a table of episodes."""
    require_writable(path)
    if path.exists() and not read_text(path).startswith("seed,"):
        raise InputError(f"out={path} exists, and is no table of episodes. Choose another name.")


def write_episodes(path: Path, seeds: Array, stats: Mapping[str, Array]) -> None:
    """Write a row for each episode. `seeds` and each stat have the shape (episodes,)."""
    columns = [seeds.tolist()] + [values.tolist() for values in stats.values()]
    lines = [",".join(["seed", *stats])]
    for row in zip(*columns, strict=True):
        lines.append(",".join(cell(value) for value in row))
    write_text(path, "\n".join(lines) + "\n")
