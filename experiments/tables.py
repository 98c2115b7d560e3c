"""Cells and rows for the tables in the docs."""

from collections.abc import Iterable

import evo


def with_interval(result: evo.Evaluation) -> str:
    """Return the mean score, and half the width of its 95% interval."""
    value, _, high = result.estimate()
    return f"{value:,.1f} ± {(high or value) - value:,.1f}"


def markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
