"""The table with a row for each generation."""

import csv
import dataclasses
import io
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Self

from games.core.errors import InputError

_EXACT_INTEGERS = 2**53  # Below this, a float holds every whole number exactly.


@dataclasses.dataclass(frozen=True)
class History:
    """An immutable table of numbers, with a row for each generation.

    The rows are kept as lines of CSV, so that writing a long history again costs little.
    """

    columns: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()

    @classmethod
    def from_csv(cls, text: str) -> Self:
        """Return the history that `to_csv` wrote as `text`."""
        header, *lines = text.splitlines()
        return cls(tuple(header.split(",")) if header else (), tuple(lines))

    def to_csv(self) -> str:
        """Return the text of a CSV file, with the columns' names in its first line."""
        return "\n".join([",".join(self.columns), *self.lines, ""])

    def row(self, index: int) -> dict[str, float]:
        """Return a row. An empty cell is NaN."""
        cells = self.lines[index].split(",")
        return {name: float(cell or "nan") for name, cell in zip(self.columns, cells, strict=True)}

    def latest(self, names: Iterable[str]) -> dict[str, float]:
        """Return the last value of each of these columns that has any."""
        found = {}
        for name in set(names).intersection(self.columns):
            place = self.columns.index(name)
            cells = (line.split(",")[place] for line in reversed(self.lines))
            if text := next(filter(None, cells), None):
                found[name] = float(text)
        return found

    def extended(self, rows: Sequence[Mapping[str, float]]) -> "History":
        """Return the history with more rows. New columns go at the end."""
        names = dict.fromkeys(name for row in rows for name in row)
        new_columns = tuple(name for name in names if name not in self.columns)
        unfit = [name for name in new_columns if "," in name or not name.isprintable()]
        if unfit:
            raise InputError(
                f"A history's columns need names with no comma or line break: {unfit}."
            )
        columns = self.columns + new_columns
        lines = self.lines
        if new_columns:
            empty_cells = "," * len(new_columns)
            lines = tuple(line + empty_cells for line in lines)
        added = tuple(",".join(cell(row.get(name, math.nan)) for name in columns) for row in rows)
        return History(columns, lines + added)

    def with_column(self, name: str, value: float, after: Container[str]) -> "History":
        """Return the history with one value in a new column, behind the last of those `after`."""
        if not self.lines:
            return self
        place = 1 + max(index for index, one in enumerate(self.columns) if one in after)
        rows = (line.split(",") for line in self.lines)
        lines = tuple(",".join([*row[:place], cell(value), *row[place:]]) for row in rows)
        return History((*self.columns[:place], name, *self.columns[place:]), lines)

    def amended(self, cells: Sequence[Mapping[str, float]]) -> "History":
        """Return the history with these cells set in as many of its last rows."""
        first = len(self.lines) - len(cells)
        rows = [{**self.row(index), **new} for index, new in enumerate(cells, first)]
        return History(self.columns, self.lines[:first]).extended(rows)


def cell(value: float) -> str:
    """Return a number as a CSV cell. A whole one has no point, and NaN or infinity is empty."""
    if not math.isfinite(value):
        return ""
    if value == int(value) and abs(value) < _EXACT_INTEGERS:
        return str(int(value))
    return repr(float(value))  # Every digit, since `stop` and schedules compute with it.


def as_text_cell(text: str) -> str:
    """Return text with a quote in front, if a spreadsheet would take it for a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{text}"
    return text


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[float]]) -> str:
    """Return the text of a CSV file of numbers, whose columns may have any names."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(cell, row) for row in rows)
    return file.getvalue()
