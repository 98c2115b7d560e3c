"""The table with a row for each generation."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Self


@dataclasses.dataclass(frozen=True)
class History:
    """Immutable, and kept as lines of CSV, so that writing a long one again costs little."""

    columns: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()

    @classmethod
    def from_csv(cls, text: str) -> Self:
        header, *lines = text.splitlines()
        return cls(tuple(header.split(",")) if header else (), tuple(lines))

    def to_csv(self) -> str:
        return "\n".join([",".join(self.columns), *self.lines, ""])

    def row(self, index: int) -> dict[str, float]:
        """Return a row. An empty cell is NaN."""
        cells = self.lines[index].split(",")
        return {name: float(cell or "nan") for name, cell in zip(self.columns, cells, strict=True)}

    def appended(self, row: Mapping[str, float]) -> "History":
        """Return the history with one more row. New columns go at the end."""
        new = [name for name in row if name not in self.columns]
        columns = (*self.columns, *new)
        lines = tuple(line + "," * len(new) for line in self.lines) if new else self.lines
        line = ",".join(cell(row.get(name, math.nan)) for name in columns)
        return History(columns, (*lines, line))

    def amended(self, cells: Mapping[str, float]) -> "History":
        """Return the history with these cells set in its last row."""
        return History(self.columns, self.lines[:-1]).appended({**self.row(-1), **cells})


def cell(value: float) -> str:
    """Write a number for a CSV file: whole numbers without a point, and NaN as nothing."""
    if not math.isfinite(value):
        return ""
    return str(int(value)) if value == int(value) and abs(value) < 2**53 else f"{value:.12g}"
