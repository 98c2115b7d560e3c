"""Random 2048 boards, and the games that were recorded from the 2048-Solver app."""

import json
import random

import pytest

from tests.support.runs import ROOT


def random_boards(count, seed=0):
    """Yield boards with few kinds of tile, so that runs are common. Many are full, or nearly."""
    rng = random.Random(seed)
    for _ in range(count):
        kinds = [2**rank for rank in rng.sample(range(1, 17), rng.choice([1, 2, 3, 5, 8]))]
        board = [rng.choice(kinds) for _ in range(16)]
        for cell in rng.sample(range(16), rng.choice([0, 0, 1, 2, 5, 12])):
            board[cell] = 0
        yield tuple(board)


def recorded(name):
    """Return the entries of a recording, which is kept outside the project."""
    path = ROOT.parent / "shared" / "data" / f"2048-{name}.json"
    if not path.exists():
        pytest.skip(f"the recording {path.name} is not here")
    return json.loads(path.read_text())
