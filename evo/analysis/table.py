"""A comparison as text, and as CSV."""

import csv
import io

from evo.analysis.comparison import Comparison, Row
from evo.analysis.groups import spelled
from evo.analysis.intervals import number

_CSV_COLUMNS = "group,runs,iqm,low,high,p_beats_baseline,p_value,verdict,test_rules,caveats"


def cells(comparison: Comparison) -> list[list[str]]:
    """Return the table as words for people, headings first."""
    first = [comparison.varied or "group", "runs", f"test {comparison.metric}", "95% interval"]
    return [[*first, "P(beats baseline)", "p", "verdict"], *map(_cells_of, comparison.rows)]


def to_text(comparison: Comparison) -> str:
    lines = cells(comparison)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (map("{:{}{}}".format, line, "<>>>>><", widths) for line in lines)
    return "\n".join("  ".join(line).rstrip() for line in padded)


def to_csv(comparison: Comparison) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS.split(","))
    for row in comparison.rows:
        figures = [row.runs, *(row.estimate or (None,) * 3), row.chance, row.p_value]
        texts = map(_inert, (spelled(row.rules), " ".join(row.of.caveats)))
        writer.writerow([_inert(row.of.label), *figures, row.verdict, *texts])
    return file.getvalue()


def _cells_of(row: Row) -> list[str]:
    value, low, high = ("" if x is None else number(x) for x in row.estimate or (None,) * 3)
    runs = "" if row.runs is None else str(row.runs)
    chance = "" if row.chance is None else f"{row.chance:.2f}"
    p_value = "" if row.p_value is None else f"{row.p_value:.2g}"
    if row.p_value is not None and row.p_value < 0.001:
        p_value = "<0.001"
    return [row.of.label, runs, value, low and f"{low} to {high}", chance, p_value, row.verdict]


def _inert(cell: str) -> str:
    """Keep a spreadsheet from taking a label for a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in ("=", "+", "-", "@") else cell
