"""The jobs of a sweep: every combination of the swept values, each with a folder name."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from evo.plugins.fingerprint import fingerprint_of, short_form
from games.core.errors import InputError
from games.jit.hashing import digest

Grid: TypeAlias = Mapping[str, Sequence[Any]]
"""The values that each key takes."""

MAX_JOBS = 10_000
_NAME_BYTES = 100


def combinations(grid: Grid) -> list[dict[str, Any]]:
    """Return the overrides of each job. The last key changes fastest."""
    for key, values in grid.items():
        if not values:
            raise InputError(f"{key} has no values to sweep over.")
    if math.prod(map(len, grid.values())) > MAX_JOBS:
        raise InputError(f"The sweep has more than {MAX_JOBS:,} jobs. Give fewer values.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def job_name(values: Mapping[str, Any]) -> str:
    """Return a folder name for a job's swept values, such as `fitness=squared,seed=1`."""
    words = [f"{key}={_word(value)}" for key, value in values.items()]
    return file_name(",".join(words) or "run")


def _word(value: Any) -> str:
    """Return the word for a value in a folder's name.

    A genome has no name, and lambdas and inner functions may share one. A hash tells those apart.
    """
    if isinstance(value, list | tuple) and any(map(callable, value)):
        return "+".join(map(_word, value))
    if not callable(value):
        return str(getattr(value, "fingerprint", value))
    name = getattr(value, "__name__", type(value).__name__).strip("<>")
    is_unique = "<" not in getattr(value, "__qualname__", "<")
    if is_unique:
        return name
    return f"{name}_{short_form(fingerprint_of(value), 6)}"


def file_name(text: str) -> str:
    """Return `text` as a name that any file system and shell takes.

    A text that has to be changed or cut gets a hash as well, so no two texts share a name.
    """
    cleaned = re.sub(r"[^\w.=,+-]+|^\.|\.$", "_", text)
    safe = cleaned.encode()[:_NAME_BYTES].decode(errors="ignore")
    return safe if safe == text else f"{safe}_{digest(text, 8)}"
