"""The functions and methods that translated code may call. `static/engine/python/` has each."""

import builtins
import math
from typing import Any, NamedTuple

import numpy as np


class Takes(NamedTuple):
    """The arguments that the page's form of a function understands."""

    most: float = math.inf
    keywords: tuple[str, ...] = ()


def _taking(most: int, names: str) -> dict[str, Takes]:
    return dict.fromkeys(names.split(), Takes(most))


_BUILT_IN = {
    **_taking(1, "abs all any bool chr float int iter len list ord"),
    **_taking(1, "dict reversed set str tuple"),
    **_taking(2, "divmod filter format map next round sum"),
    "enumerate": Takes(2, ("start",)),
    "max": Takes(keywords=("key", "default")),
    "min": Takes(keywords=("key", "default")),
    "range": Takes(3),
    "sorted": Takes(1, ("key", "reverse")),
    "zip": Takes(keywords=("strict",)),
}
_MATH = {
    **_taking(1, "acos asin atan ceil cos degrees exp floor isinf isnan"),
    **_taking(1, "log log10 log2 radians sin sqrt tan tanh"),
    "atan2": Takes(2),
    "hypot": Takes(),
}
_NUMPY = {
    **_taking(1, "abs all any argmax argmin argwhere array count_nonzero"),
    **_taking(1, "cos flatnonzero isnan max min ndenumerate nonzero sin"),
    **_taking(1, "float32 float64 int64 sqrt sum uint64"),
    **_taking(2, "maximum minimum"),
    **_taking(3, "clip where"),
}

FUNCTIONS: dict[Any, tuple[str, Takes]] = {
    getattr(module, name): (f"py.{group}.{name}", takes)
    for group, module, table in (
        ("builtins", builtins, _BUILT_IN),
        ("math", math, _MATH),
        ("numpy", np, _NUMPY),
    )
    for name, takes in table.items()
}
"""For each Python function, its name in the page and what it takes."""

METHODS = {
    **_taking(0, "all any argmax argmin flatten item max mean min"),
    **_taking(0, "nonzero ravel sum tolist bit_count bit_length copy"),
    **_taking(0, "capitalize items keys lower reverse strip upper values"),
    **_taking(1, "add append astype count discard extend index join pop"),
    **_taking(2, "get insert setdefault"),
    "reshape": Takes(),
    "sort": Takes(0, ("key", "reverse")),
}
ARRAY_ATTRIBUTES = {"T", "flat", "ndim", "shape", "size"}
