"""A run's reported front, as `summary.json` and `front.csv` hold it."""

from typing import NamedTuple

import numpy as np

from evo.config.tree import Tree
from evo.plugins.named import names_code
from evo.store.history import as_text_cell, to_csv
from games.core.contract import Array

_ARRAYS = ("means", "low", "high", "val")


class Front(NamedTuple):
    """Each array is (members, objectives), and a member's number is its row."""

    objectives: list[str]
    split: str
    """The episodes that `means` is from: "test", or "val" if the run has had no test."""
    means: Array
    low: Array
    """With `high`, the 95% interval of each mean. It is NaN where there is none."""
    high: Array
    val: Array
    """The means on validation, by which the members were chosen."""
    best: int
    """The member that is the run's champion."""
    reference: list[float]
    """The point against which the history's hypervolume is measured."""

    @classmethod
    def from_tree(cls, tree: Tree) -> "Front":
        """Return the front that `to_tree` described."""
        shape = (-1, len(tree["objectives"]))
        arrays: Tree = {key: np.array(tree[key], float).reshape(shape) for key in _ARRAYS}
        return cls(**(tree | arrays))

    def to_tree(self) -> Tree:
        """Return it as it is saved."""
        arrays = {key: getattr(self, key) for key in _ARRAYS}
        lists = {key: _with_none(one) for key, one in arrays.items()}
        return self._asdict() | lists

    def to_csv(self) -> str:
        """Return the content of `front.csv`. A formula has been checked, and stands as it is."""
        names = [as_text_cell(name) if names_code(name) else name for name in self.objectives]
        return to_csv(["member", *names], np.column_stack([range(len(self.means)), self.means]))


def _with_none(values: Array) -> list[list[float | None]]:
    """Return rows as JSON can hold them, with None for NaN."""
    return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]
