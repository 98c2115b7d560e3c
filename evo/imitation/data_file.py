"""A recording as a CSV file: `game`, a column for each feature, and `label`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evo.imitation.recording import Recording
from evo.store.files import replacing
from evo.store.tables import read_numbers
from games.errors import InputError


def save_recording(path: Path, recording: Recording, names: Sequence[str]) -> None:
    """Write each number with just the digits that give its float32 back."""
    import pandas as pd

    table = pd.DataFrame(recording.features, columns=list(names)).assign(label=recording.labels)
    whole = [name for name in names if (table[name] % 1 == 0).all()]
    table = table.astype(dict.fromkeys(whole, int))
    table.insert(0, "game", recording.games)
    with replacing(path) as file:
        table.to_csv(file, index=False, lineterminator="\n")


def load_recording(path: Path, names: Sequence[str]) -> Recording:
    """Read the columns by name, in any order."""
    table = read_numbers(path, ["game", *names, "label"], others=False)
    if table.game.nunique() < 2:
        raise InputError(f"{path} needs rows from 2 games or more, so that one can be held out.")
    values = table[[*names, "label"]].to_numpy()
    if np.abs(values).max() > 1e9:
        raise InputError(f"{path} holds {np.abs(values).max():g}, which is too large to train on.")
    rows = values.astype(np.float32)
    return Recording(table.game.to_numpy(), rows[:, :-1], rows[:, -1])
