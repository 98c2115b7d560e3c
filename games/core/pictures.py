"""What the observers share that see a game as a picture."""

from collections.abc import Sequence


def cell_names(channels: Sequence[str], height: int, width: int) -> tuple[str, ...]:
    """Return the name of each feature of a picture: by channel, then row, then column."""
    return tuple(
        f"{channel} in row {row}, column {column}"
        for channel in channels
        for row in range(height)
        for column in range(width)
    )
