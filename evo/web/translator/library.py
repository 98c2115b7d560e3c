"""The functions and methods that translated code may call. `static/engine/python/` has each."""

import builtins
import math
from typing import Any, NamedTuple

import numpy as np


class Takes(NamedTuple):
    """The arguments that the page's form of a function understands."""

    most: float = math.inf
    keywords: tuple[str, ...] = ()


_BUILT_IN = {
    **dict.fromkeys("abs all any bool chr float int iter len list ord".split(), Takes(1)),
    **dict.fromkeys("dict reversed set str tuple".split(), Takes(1)),
    **dict.fromkeys("divmod filter format map next round sum".split(), Takes(2)),
    "enumerate": Takes(2, ("start",)),
    "max": Takes(keywords=("key", "default")),
    "min": Takes(keywords=("key", "default")),
    "range": Takes(3),
    "sorted": Takes(1, ("key", "reverse")),
    "zip": Takes(keywords=("strict",)),
}
_MATH = {
    **dict.fromkeys("acos asin atan ceil cos degrees exp floor isinf isnan".split(), Takes(1)),
    **dict.fromkeys("log log10 log2 radians sin sqrt tan tanh".split(), Takes(1)),
    "atan2": Takes(2),
    "hypot": Takes(),
}
_NUMPY = {
    **dict.fromkeys("abs all any argmax argmin argwhere array count_nonzero".split(), Takes(1)),
    **dict.fromkeys("cos flatnonzero isnan max min ndenumerate nonzero sin".split(), Takes(1)),
    **dict.fromkeys("float32 float64 int64 sqrt sum uint64".split(), Takes(1)),
    "clip": Takes(3),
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
    **dict.fromkeys("all any argmax argmin flatten item max mean min".split(), Takes(0)),
    **dict.fromkeys("nonzero ravel sum tolist bit_count bit_length copy".split(), Takes(0)),
    **dict.fromkeys("capitalize items keys lower reverse strip upper values".split(), Takes(0)),
    **dict.fromkeys("add append count discard extend index join pop".split(), Takes(1)),
    **dict.fromkeys("get insert setdefault".split(), Takes(2)),
    "reshape": Takes(),
    "sort": Takes(0, ("key", "reverse")),
}
ARRAY_ATTRIBUTES = {"T", "flat", "ndim", "shape", "size"}
