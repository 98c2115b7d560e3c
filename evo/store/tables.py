"""Reads tables of numbers from CSV files that a spreadsheet may have saved again."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evo.config.tree import read_text
from games.contract import Array
from games.errors import InputError


def read_numbers(path: Path, required: Sequence[str]) -> dict[str, Array]:
    """Return each column by name. An empty cell is NaN, but an error in a `required` column.

    Commas, semicolons or tabs may part the cells. With the last two, a decimal comma works too.
    Blank rows and unnamed columns are passed over. Anything ambiguous is refused by line.
    """
    text = read_text(path)
    start = text.lstrip().partition("\n")[0]
    separator = max(",;\t", key=start.count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    header = [name.strip().lower() for name in rows.pop(0)[1]] if rows else []
    for name in required:
        if name not in header:
            raise InputError(f"{path} has no column {name}. Its first row must name the columns.")
    for line, row in rows:
        if "".join(row[len(header) :]).strip():
            raise InputError(f"{path}, line {line}: it has more cells than there are columns.")
        row += [""] * (len(header) - len(row))

    named = {name: index for index, name in enumerate(header) if name}
    for name in named:
        if header.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}. Remove one.")
    comma = separator != "," and any("," in row[i] for _, row in rows for i in named.values())
    return {
        name: _column(
            path, name, [(line, row[index]) for line, row in rows], comma, name in required
        )
        for name, index in named.items()
    }


def _column(
    path: Path, name: str, cells: list[tuple[int, str]], comma: bool, required: bool
) -> Array:
    values = np.empty(len(cells))
    for index, (line, cell) in enumerate(cells):
        try:
            if comma and "." in cell:
                raise ValueError
            values[index] = (
                float(cell.replace(",", ".") if comma else cell) if cell.strip() else math.nan
            )
            if required and not math.isfinite(values[index]):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {line}: {name} is {cell.strip()!r}, which is not a plain number. "
                "Save numbers with one decimal mark, and no thousands separators or units."
            ) from None
    return values
