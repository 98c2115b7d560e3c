"""Reads tables of numbers from CSV files that a spreadsheet may have saved again."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evo.config.tree import read_text
from games.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def read_numbers(path: Path, required: Sequence[str], others: bool = True) -> "pd.DataFrame":
    """Return the columns of numbers. An empty cell is NaN, but an error in a `required` column.

    Commas, semicolons or tabs may part the cells. With the last two, a decimal comma works too.
    Blank rows, and other columns without any number, are passed over. Anything that is ambiguous
    is refused by its line. With `others` off, only the required columns are read.
    """
    import pandas as pd

    text = read_text(path)
    start = re.search(r"^(?!sep=).*\w.*$", text, re.MULTILINE)
    heading, body = (start[0], text[start.end() + 1 :]) if start else ("", "")
    first_line = text.count("\n", 0, start.start() if start else 0) + 2
    separator = max(",;\t", key=heading.count)
    names = ["_".join(name.strip(' "').lower().split()) for name in heading.split(separator)]
    for name in required:
        if name not in names:
            raise InputError(f"{path} has no column {name}. Its first row must name the columns.")
    for name in filter(None, names):
        if names.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}. Remove one.")

    has_comma = separator != "," and re.search(rf'(^|{separator})[ "-]*\d+,\d', body, re.MULTILINE)
    width = max(line.count(separator) for line in (heading, *body.split("\n"))) + 1
    try:
        cells = pd.read_csv(
            io.StringIO(body),
            sep=separator,
            decimal="," if has_comma else ".",
            names=range(width),
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).dropna(how="all")
    except ValueError as error:
        raise InputError(f"{path} is not a table: {str(error).strip()}.") from None
    cells.index += first_line
    for line in cells.iloc[:, len(names) :].dropna(how="all").index:
        raise InputError(f"{path}, line {line}: it has more cells than there are columns.")

    columns = {}
    for index, name in enumerate(names):
        column = cells[index]
        if column.dtype.kind not in "iuf":
            if has_comma:  # A point may then be a thousands separator.
                column = column.astype(str).str.replace(".", "?").str.replace(",", ".")
            column = pd.to_numeric(column.astype(str), errors="coerce")
        is_words = cells[index].notna().any() and not np.isfinite(column).any()
        if name in required or (others and name and not (is_words and _has_words(cells[index]))):
            wrong = ~np.isfinite(column) & (cells[index].notna() | (name in required))
            for line, cell in cells[index][wrong].astype(object).fillna("").items():
                raise InputError(
                    f"{path}, line {line}: {name} is {str(cell)!r}, which is not a plain number. "
                    "Save numbers with one decimal mark, and no thousands separators or units."
                )
            columns[name] = column.to_numpy(float)
    return pd.DataFrame(columns)


def _has_words(column: "pd.Series[str]") -> bool:
    """Whether a column holds remarks, and not numbers in a form that we do not read."""
    return bool(column.dropna().astype(str).str.match(r"\s*[^\W\d]").any())
