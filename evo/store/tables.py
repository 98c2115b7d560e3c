"""Reads tables of numbers from CSV files that a spreadsheet may have saved again."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from evo.config.tree import read_text
from games.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class _Layout(NamedTuple):
    """How a CSV file is written."""

    names: list[str]
    """The name of each column, in lower case and with _ for spaces."""
    separator: str
    has_decimal_comma: bool
    body: str
    """The text below the heading."""
    first_line: int
    """The number that the body's first line has in the file."""
    width: int
    """The most cells that any line has."""


def read_numbers(path: Path, required: Sequence[str], others: bool = True) -> "pd.DataFrame":
    """Return the columns of numbers in a CSV file, as floats.

    The `required` columns must be there, with no empty cell. In other columns, an empty cell is
    NaN. With `others` off, only the required columns are read.

    Commas, semicolons or tabs may part the cells. With the last two, a decimal comma works too.
    Blank rows, and other columns that hold only remarks, are passed over. Anything that is
    ambiguous raises an InputError that gives its line.
    """
    import pandas as pd

    layout = _find_layout(read_text(path))
    for name in required:
        if name not in layout.names:
            raise InputError(f"{path} has no column {name}. Its first row must name the columns.")
    for name in layout.names:
        if name and layout.names.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}. Remove one.")

    table = _read_cells(path, layout)
    columns = {}
    for index, name in enumerate(layout.names):
        cells = table[index]
        numbers = _to_numbers(cells, layout.has_decimal_comma)
        is_number = np.isfinite(numbers)
        if name in required:
            is_wrong = ~is_number
        else:
            is_remarks = not is_number.any() and _has_words(cells)
            if not others or not name or is_remarks:
                continue
            is_wrong = ~is_number & cells.notna()
        if is_wrong.any():
            wrong = cells[is_wrong].astype(object).fillna("")
            raise InputError(
                f"{path}, line {wrong.index[0]}: {name} is {str(wrong.iloc[0])!r}, "
                "which is not a plain number. "
                "Save numbers with one decimal mark, and no thousands separators or units."
            )
        columns[name] = numbers.to_numpy(float)
    return pd.DataFrame(columns)


def _find_layout(text: str) -> _Layout:
    """Find the heading in a file's text, and tell from it and the body how cells are written."""
    # The heading is the first line with a letter or a digit, apart from Excel's `sep=` line.
    found = re.search(r"^(?!sep=).*\w.*$", text, re.MULTILINE)
    heading = body = ""
    lines_above = 0
    if found:
        heading = found[0]
        body = text[found.end() + 1 :]
        lines_above = text.count("\n", 0, found.start())
    separator = max(",;\t", key=heading.count)
    comma_in_number = rf'(^|{separator})[ "-]*\d+,\d'
    return _Layout(
        names=["_".join(name.strip(' "').lower().split()) for name in heading.split(separator)],
        separator=separator,
        has_decimal_comma=separator != "," and bool(re.search(comma_in_number, body, re.MULTILINE)),
        body=body,
        first_line=lines_above + 2,
        width=max(line.count(separator) for line in [heading, *body.split("\n")]) + 1,
    )


def _read_cells(path: Path, layout: _Layout) -> "pd.DataFrame":
    """Return the rows that are not blank, indexed by their line. Columns are numbered from 0."""
    import pandas as pd

    try:
        table = pd.read_csv(
            io.StringIO(layout.body),
            sep=layout.separator,
            decimal="," if layout.has_decimal_comma else ".",
            names=range(layout.width),
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).dropna(how="all")
    except ValueError as error:
        raise InputError(f"{path} is not a table: {str(error).strip()}.") from None
    table.index += layout.first_line
    long_lines = table.iloc[:, len(layout.names) :].dropna(how="all").index
    if len(long_lines) > 0:
        raise InputError(f"{path}, line {long_lines[0]}: it has more cells than there are columns.")
    return table


def _to_numbers(cells: "pd.Series[Any]", has_decimal_comma: bool) -> "pd.Series[Any]":
    """Return a column as numbers, with NaN for each cell that is not a plain number."""
    import pandas as pd

    if cells.dtype.kind in "iuf":  # Integers or floats already.
        return cells
    texts = cells.astype(str)
    if has_decimal_comma:  # A point may then be a thousands separator, so make it unreadable.
        texts = texts.str.replace(".", "?").str.replace(",", ".")
    return pd.to_numeric(texts, errors="coerce")


def _has_words(column: "pd.Series[str]") -> bool:
    """Return whether some cell begins with a letter.

    That tells remarks from numbers in a form that cannot be read, such as `12 %`.
    """
    return bool(column.dropna().astype(str).str.match(r"\s*[^\W\d]").any())
