"""A recording as a CSV file: `game`, a column for each feature, and `label`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evo.imitation.recording import Recording
from evo.store.files import replacing
from evo.store.tables import read_numbers
from games.core.errors import InputError

_LARGEST_VALUE = 1e9


def save_recording(path: Path, recording: Recording, names: Sequence[str]) -> None:
    """Write a recording as CSV, with `names` as the headings of its features.

    Each number has just the digits that give its float32 back.

    Raises:
        InputError: If the features' names cannot be told apart in a table.
    """
    import pandas as pd

    _require_fit_names(names)
    table = pd.DataFrame(recording.features, columns=list(names)).assign(label=recording.labels)
    whole_columns = [name for name in names if (table[name] % 1 == 0).all()]
    table = table.astype(dict.fromkeys(whole_columns, int))
    table.insert(0, "game", recording.games)
    with replacing(path) as file:
        table.to_csv(file, index=False, lineterminator="\n")


def load_recording(path: Path, names: Sequence[str]) -> Recording:
    """Read a recording from CSV. Its features are put in the order of `names`.

    Raises:
        InputError: If the file is not a table of numbers with just these columns, has rows of
            fewer than two games, or holds a value that is too large to train on.
    """
    _require_fit_names(names)
    table = read_numbers(path, ["game", *names, "label"], others=False)
    if table.game.nunique() < 2:
        raise InputError(f"{path} needs rows from 2 games or more, so that one can be held out.")
    values = table[[*names, "label"]].to_numpy()
    largest = np.abs(values).max()
    if largest > _LARGEST_VALUE:
        raise InputError(f"{path} holds {largest:g}, which is too large to train on.")
    rows = values.astype(np.float32)
    return Recording(table.game.to_numpy(), rows[:, :-1], rows[:, -1])


def _require_fit_names(names: Sequence[str]) -> None:
    """Raise InputError unless each feature can have a column of its own."""
    columns = ["game", *names, "label"]
    unfit = [
        name
        for name in names
        if columns.count(name) > 1 or not name.isprintable() or name != name.strip() or not name
    ]
    if unfit:
        raise InputError(
            f"The features {unfit} cannot be columns of a recording. Give each a name of its own, "
            "on one line and with no space around it, other than game and label."
        )
