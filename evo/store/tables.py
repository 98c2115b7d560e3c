"""Long tables of numbers as CSV files, which a spreadsheet may have saved again."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from evo.config.tree import read_text
from evo.store import history
from evo.store.files import replacing
from games.core.contract import Array
from games.core.errors import InputError, loose_spelling

if TYPE_CHECKING:
    import pandas as pd


_SEPARATORS = ",;\t"
_MOST_LINES_ABOVE = 100
_ROWS_AT_ONCE = 10_000


class _Heading(NamedTuple):
    """A line of a CSV file, read as if it named the columns."""

    names: list[str]
    separator: str
    lines_above: int
    missing: list[str]
    """The required columns that it does not name."""


def write_columns(path: Path, names: Sequence[str], columns: Sequence[Array]) -> None:
    """Write the file that `to_csv` gives the text of, with only a few rows in memory at a time."""
    with replacing(path) as file:
        file.write(history.to_csv(names, rows=[]).encode())
        for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
            cells = [_cells(column[start : start + _ROWS_AT_ONCE]) for column in columns]
            file.write("\n".join([*map(",".join, zip(*cells, strict=True)), ""]).encode())


def _cells(values: Array) -> list[str]:
    """Return numbers as cells. Most stats have few different values, so each is spelled once."""
    distinct, places = np.unique(values, return_inverse=True)
    texts = np.array([history.cell(value) for value in distinct.tolist()], object)
    return list(texts[places].tolist())


def read_numbers(path: Path, required: Sequence[str], others: bool = True) -> "pd.DataFrame":
    """Return the columns of numbers in a CSV file, as floats.

    The `required` columns must be there, with no empty cell. In other columns, an empty cell is
    NaN. With `others` off, only the required columns are read.

    Commas, semicolons or tabs may part the cells. With the last two, a decimal comma works too.
    A title above the heading, blank rows, and other columns that hold only remarks, are passed
    over. Anything that is ambiguous raises an InputError that gives its line.
    """
    import pandas as pd

    lines = read_text(path).split("\n")
    heading = _find_heading(path, lines, required)
    for name in heading.names:
        if name and heading.names.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}. Remove one.")

    table, decimal = _read_cells(path, lines, heading)
    columns = {}
    for index, name in enumerate(heading.names):
        cells = table[index]
        numbers = _to_numbers(cells, decimal).to_numpy(float)
        is_number = np.isfinite(numbers)
        if name in required:
            is_wrong = ~is_number
        else:
            is_remarks = not is_number.any() and _has_words(cells)
            if not others or not name or is_remarks:
                continue
            is_wrong = ~is_number & pd.notna(cells.to_numpy())
        if is_wrong.any():
            wrong = cells[is_wrong].astype(object).fillna("")
            raise InputError(
                f"{path}, line {wrong.index[0]}: {name} is {str(wrong.iloc[0])!r}, "
                "which is not a plain number. "
                "Save numbers with one decimal mark, and no thousands separators or units."
            )
        columns[name] = numbers
    return pd.DataFrame(columns)


def _find_heading(path: Path, lines: list[str], required: Sequence[str]) -> _Heading:
    """Return the first line that names the required columns. Only a title may be above it."""
    candidates = []
    for lines_above, line in enumerate(lines[: _MOST_LINES_ABOVE + 1]):
        for separator in _SEPARATORS:
            names = _column_names(_split(path, line, separator), required)
            missing = [name for name in required if name not in names]
            candidates.append(_Heading(names, separator, lines_above, missing))
    heading = min(candidates, key=lambda candidate: len(candidate.missing))
    if heading.missing:
        raise InputError(
            f"{path} has no column {heading.missing[0]}. A row must name the columns, with at most "
            f"{_MOST_LINES_ABOVE} lines above it."
        )
    for number, line in enumerate(lines[: heading.lines_above], start=1):
        cells = _split(path, line, heading.separator)
        numbers = [cell for cell in cells if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.I)]
        if len(numbers) >= len(required):
            raise InputError(
                f"{path}, line {number}: a row of numbers is above the row that names the columns. "
                "Move it below, or remove it."
            )
    return heading


def _split(path: Path, line: str, separator: str) -> list[str]:
    """Return the cells of one line, without quotes or spaces around them."""
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}.") from None
    return [cell.strip() for cell in cells]


def _column_names(cells: list[str], required: Sequence[str]) -> list[str]:
    """Return the names of the columns under these cells of a heading.

    A name keeps its letter case, so that `Hits` and `hits` are two columns. But a cell with spaces,
    such as `Score Mean`, was written by a person, and so were all cells if a required name is
    spelt in another way. Those become lower case, with _ for spaces.
    """
    is_retyped = not set(required) <= set(cells)
    required_by_spelling = {loose_spelling(name): name for name in required}
    names = []
    for cell in cells:
        words = cell.split()
        if cell in required or (len(words) == 1 and not is_retyped):
            names.append(cell)
        else:
            plain = "_".join(words).lower()
            names.append(required_by_spelling.get(loose_spelling(plain), plain))
    return names


def _read_cells(path: Path, lines: list[str], heading: _Heading) -> tuple["pd.DataFrame", str]:
    """Return the rows that are not blank, indexed by their line, and the decimal mark."""
    import pandas as pd

    separator, rows = heading.separator, lines[heading.lines_above + 1 :]
    body = "\n".join(rows).replace("\N{MINUS SIGN}", "-")  # Some languages' spreadsheets write it.
    comma_in_number = rf'(?m)(^|{separator})[ "-]*\d+,\d'
    decimal = "," if separator != "," and re.search(comma_in_number, body) else "."
    try:
        table = pd.read_csv(
            io.StringIO(body),
            sep=separator,
            decimal=decimal,
            names=range(max(line.count(separator) for line in lines[heading.lines_above :]) + 1),
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).dropna(how="all")
    except ValueError as error:
        raise InputError(f"{path} is not a table: {str(error).strip()}.") from None
    table.index += heading.lines_above + 2
    long_lines = table.iloc[:, len(heading.names) :].dropna(how="all").index
    if len(long_lines) > 0:
        raise InputError(f"{path}, line {long_lines[0]}: it has more cells than there are columns.")
    return table, decimal


def _to_numbers(cells: "pd.Series[Any]", decimal: str) -> "pd.Series[Any]":
    """Return a column as numbers, with NaN for each cell that is not a plain number."""
    import pandas as pd

    if cells.dtype.kind in "iuf":  # Integers or floats already.
        return cells
    texts = cells.astype(str)
    if decimal == ",":  # A point may then be a thousands separator, so make it unreadable.
        texts = texts.str.replace(".", "?").str.replace(",", ".")
    return pd.to_numeric(texts, errors="coerce")


def _has_words(column: "pd.Series[str]") -> bool:
    """Return whether some cell begins with a letter.

    That tells remarks from numbers in a form that cannot be read, such as `12 %`.
    """
    return bool(column.dropna().astype(str).str.match(r"\s*[^\W\d]").any())
