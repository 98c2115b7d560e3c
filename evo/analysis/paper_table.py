"""Comparisons as tables for a paper, in LaTeX or Markdown. Users' text stays text in both."""

import re
from collections.abc import Sequence
from pathlib import Path

from evo.analysis.comparison import Comparison
from evo.analysis.table import cells
from evo.store.file_kinds import PAPER_TABLE, mark
from evo.store.outputs import require_replaceable
from games.core.errors import InputError

_MARK = mark("plot")
_FIRST_LINES = {".tex": f"% {_MARK}", ".md": f"<!-- {_MARK} -->"}
_IN_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, these two would be read as a part of that command.
    "[": "{[}",
    "*": "{*}",
}


def require_table(path: Path) -> None:
    """Refuse a path of another kind, or one that holds anything but an earlier table."""
    if path.suffix.lower() not in _FIRST_LINES:
        raise InputError(f"table={path} must end in one of {', '.join(_FIRST_LINES)}.")
    require_replaceable(path, PAPER_TABLE, "Choose another name for table.")


def paper_table(comparisons: Sequence[Comparison], path: Path) -> str:
    """Return the text of the file: a table for each comparison, and the notes of the first."""
    suffix = path.suffix.lower()
    tables = [
        [[" ".join(cell.split()) for cell in row] for row in cells(one)] for one in comparisons
    ]
    notes = [" ".join(note.split()) for note in comparisons[0].notes]
    if suffix == ".tex":
        parts = [*map(_latex, tables), "\n".join(f"% {note}" for note in notes)]
    else:
        parts = [*map(_markdown, tables), *map(_markdown_text, notes)]
    return "\n\n".join([_FIRST_LINES[suffix], *parts]) + "\n"


def _latex(table: list[list[str]]) -> str:
    """Return a `tabular` that needs no package."""
    heading, *rows = [" & ".join(map(_latex_text, row)) + r" \\" for row in table]
    columns = f"l{'r' * (len(table[0]) - 2)}l"
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}"])


def _latex_text(text: str) -> str:
    escaped = "".join(_IN_LATEX.get(sign, sign) for sign in text)
    escaped = re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped)  # A minus sign is longer than a hyphen.
    return re.sub(r"-(?=-)", "-{}", escaped)  # Two would make a dash.


def _markdown(table: list[list[str]]) -> str:
    heading, *rows = [f"| {' | '.join(map(_markdown_text, row))} |" for row in table]
    return "\n".join([heading, f"|---|{'--:|' * (len(table[0]) - 2)}---|", *rows])


def _markdown_text(text: str) -> str:
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    return re.sub(r"[][\\`*_|~$#&<>]", lambda sign: entities.get(sign[0], f"\\{sign[0]}"), text)
