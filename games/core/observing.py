"""Checks what an observer has written. A per-move observer may skip the rows of illegal moves."""

import numpy as np

from games.core.contract import Array, Observer, Record
from games.core.errors import ConformanceError
from games.core.moves import legal_moves


def check_rows(observer: Observer, state: Record, tables: Record, rows: Array) -> None:
    """Set the rows of illegal moves to 0. Raise ConformanceError if any other is not finite."""
    if observer.per_move:
        rows[~legal_moves(observer.game, state, tables)] = 0
    if not np.isfinite(rows).all():
        row, feature = np.argwhere(~np.isfinite(rows))[0]
        move = f" of the legal move {observer.row_names[row]!r}" if observer.per_move else ""
        raise ConformanceError(
            f"{type(observer).__name__}: `observe` must write a finite number for each feature. "
            f"rows[{row}, {feature}], the feature {observer.features[feature]!r}{move}, is unset "
            "or not finite."
        )
