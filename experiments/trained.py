"""The trained population that the benchmarks play."""

import sys
import tempfile
from pathlib import Path

import evo
from evo.policies.base import Player
from evo.store.checkpoint import Checkpoint, load_checkpoint
from evo.store.run_folder import RunFolder


def trained_snakes() -> tuple[Player, Checkpoint]:
    """Return the player and the last checkpoint of a Snake run.

    That is the run which the command line names. If it names none, the default run is trained.
    """
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(sys.argv[1]) if sys.argv[1:] else evo.train(game="snake", out=scratch).path
        return evo.load(run).player, load_checkpoint(RunFolder(run).checkpoint)
