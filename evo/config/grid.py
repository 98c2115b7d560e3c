"""The jobs of a sweep: every combination of the swept values, each with a folder name."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from evo.config.tree import is_set, spelled
from evo.plugins.fingerprint import fingerprint_of, short_form
from games.core.errors import InputError, shortened
from games.core.settings import split_commas
from games.jit.hashing import digest

Grid: TypeAlias = Mapping[str, Sequence[Any]]
"""The values that each key takes."""

ZIP = "zip"
"""The key of a grid that names the keys whose values are taken in step."""

MAX_JOBS = 10_000
_NAME_BYTES = 100


def combinations(grid: Grid) -> list[dict[str, Any]]:
    """Return the overrides of each job. The last key changes fastest.

    The keys that `zip` names change together, as if they were one key in the place of the first.
    """
    swept = {key: values for key, values in grid.items() if key != ZIP}
    for key, values in swept.items():
        if not values:
            raise InputError(f"{key} has no values to sweep over.")
    leaders = _leaders(grid.get(ZIP, ()), swept)
    axis_of = {key: leaders.get(key, key) for key in swept}
    axes = {axis: range(len(swept[axis])) for axis in axis_of.values()}
    if math.prod(map(len, axes.values())) > MAX_JOBS:
        raise InputError(f"The sweep has more than {MAX_JOBS:,} jobs. Give fewer values.")
    places = (dict(zip(axes, one, strict=True)) for one in itertools.product(*axes.values()))
    return [{key: swept[key][place[axis]] for key, axis in axis_of.items()} for place in places]


def _leaders(asked: Sequence[Any], grid: Grid) -> dict[str, str]:
    """Return each key that `zip` names, with the first of the keys that it is in step with."""
    items = _items(asked)
    while len(items) == 1 and _is_list(items[0]):
        items = _items(items[0])
    if not any(map(is_set, items)):
        return {}
    swept = {_bare(key): key for key, values in grid.items() if len(values) > 1}
    leaders: dict[str, str] = {}
    for names in map(_items, items) if all(map(_is_list, items)) else [items]:
        shown = f"{ZIP}=[{shortened(','.join(map(str, names)))}]"
        if len(names) < 2:
            raise InputError(f"{shown} needs two keys or more, as in {ZIP}=[algo,pop].")
        keys = []
        for name in map(_bare, names):
            if name not in swept:
                others = f"These are: {', '.join(swept)}." if swept else "No key is."
                raise InputError(
                    f"{shown}: {shortened(name)} is not swept over several values. {others}"
                )
            if swept[name] in leaders:
                raise InputError(f"{ZIP} names {name} twice.")
            keys.append(swept[name])
            leaders[swept[name]] = keys[0]
        if len({len(grid[key]) for key in keys}) > 1:
            counts = ", ".join(f"{key} has {len(grid[key])}" for key in keys)
            raise InputError(f"{shown} needs as many values for each key, but {counts}.")
    return leaders


def _bare(key: object) -> str:
    return spelled(str(key).strip("'\" ")).removesuffix(".name")


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (str(value)[:1], str(value)[-1:]) == ("[", "]")


def _items(value: Any) -> list[Any]:
    """Return the items of a list, which may be as it was typed."""
    if isinstance(value, str):
        return [item.strip() for item in split_commas(value[1:-1]) if item.strip()]
    return list(value)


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
