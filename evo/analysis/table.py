"""A comparison as text, and as CSV."""

import csv
import io

from evo.analysis.comparison import Comparison, Row
from evo.analysis.groups import spelled
from evo.analysis.intervals import number
from evo.store.history import as_text_cell

_CSV_COLUMNS = "group,runs,iqm,low,high,p_beats_baseline,p_value,verdict,test_rules,caveats,split"
_SMALLEST_P_SHOWN = 0.001


def cells(comparison: Comparison) -> list[list[str]]:
    """Return the table as text for people: the headings, and then the cells of each row."""
    headings = [
        comparison.varied or "group",
        "runs",
        f"{comparison.split_name} {comparison.metric}",
        "95% interval",
        "P(beats baseline)",
        "p",
        "verdict",
    ]
    return [headings] + [_cells_of(row) for row in comparison.rows]


def to_text(comparison: Comparison) -> str:
    """Return the table for a terminal. Labels and verdicts align left, and figures right."""
    table = cells(comparison)
    widths = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
    lines = []
    for label, *figures, verdict in table:
        padded = [figure.rjust(width) for figure, width in zip(figures, widths[1:-1], strict=True)]
        lines.append("  ".join([label.ljust(widths[0]), *padded, verdict]).rstrip())
    return "\n".join(lines)


def to_csv(comparison: Comparison) -> str:
    """Return the content of `comparison.csv`. Figures are not rounded, and missing ones empty."""
    file = io.StringIO()
    writer = csv.DictWriter(file, _CSV_COLUMNS.split(","), lineterminator="\n")
    writer.writeheader()
    for row in comparison.rows:
        value, low, high = row.estimate or (None, None, None)
        writer.writerow(
            {
                "group": as_text_cell(row.of.label),
                "runs": row.runs,
                "iqm": value,
                "low": low,
                "high": high,
                "p_beats_baseline": row.chance,
                "p_value": row.p_value,
                "verdict": row.verdict,
                "test_rules": as_text_cell(spelled(row.rules)),
                "caveats": as_text_cell(" ".join(row.of.caveats)),
                "split": comparison.split,
            }
        )
    return file.getvalue()


def _cells_of(row: Row) -> list[str]:
    value, low, high = row.estimate or (None, None, None)
    runs = "" if row.runs is None else str(row.runs)
    score = "" if value is None else number(value)
    interval = "" if low is None or high is None else f"{number(low)} to {number(high)}"
    chance = "" if row.chance is None else f"{row.chance:.2f}"
    return [row.of.label, runs, score, interval, chance, _p_value_cell(row.p_value), row.verdict]


def _p_value_cell(p_value: float | None) -> str:
    if p_value is None:
        return ""
    if p_value < _SMALLEST_P_SHOWN:
        return f"<{_SMALLEST_P_SHOWN}"
    return f"{p_value:.2g}"
