"""Formulas over the columns of a run's history, as `stop=` and `schedule.KEY=` take them."""

import dataclasses
import math
import operator
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from evo.config.formula import parse_formula
from games.core.contract import Array
from games.core.errors import InputError, shortened

GENERATION = "generation"


@dataclasses.dataclass(frozen=True)
class RowFormula:
    """A formula, with the key that it was given for."""

    key: str
    text: str
    columns: tuple[str, ...]
    """Those that it reads."""
    _function: Callable[[Mapping[str, Array]], Array]

    def __call__(self, row: Mapping[str, float]) -> float:
        """Return its value. A column that the row lacks counts as NaN."""
        cells = {name: np.array([row.get(name, math.nan)], float) for name in self.columns}
        with np.errstate(all="ignore"):
            return float(self._function({"score": np.zeros(1)} | cells)[0])


def read_row_formula(key: str, value: object, columns: Iterable[str]) -> RowFormula:
    """Read a formula that may use these columns. Raise InputError if it is none."""
    if callable(value):
        raise InputError(f"{key} takes a formula as text, which can be saved, and no function.")
    text = " ".join(str(value).split())
    names = {name: operator.itemgetter(name) for name in columns}
    try:
        function, used = parse_formula(text, names, "a column of the history")
    except InputError as error:
        raise InputError(f"{key}={shortened(text)}: {error}") from None
    return RowFormula(key, text, used, function)
