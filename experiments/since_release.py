"""How much faster each game has become: `python -m experiments.since_release [COMMIT]`.

The commit's code runs in a process of its own. It takes turns with today's on one core, and both
play the same genomes on the same seeds. COMMIT is by default the first release.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from experiments.tables import print_header, print_row
from experiments.timing import pin
from experiments.workloads import trained
from games.contract import Array
from games.hashing import ROOT

FIRST_RELEASE = "5ad7ad0"
GAMES = ("snake", "2048", "pacman")
ROUNDS = 9
_PLAYER = """
import sys, time
import numpy as np
from evo.training.plan import plan_run
from experiments import workloads

work = np.load(sys.argv[2])
player = plan_run({"game": sys.argv[1]}).config.player
if hasattr(workloads, "Rollout"):  # In the first release, a player plays by itself.
    player = workloads.Rollout(player)
for _ in sys.stdin:
    began = time.process_time()
    steps = workloads.steps_of(player, work["genomes"], work["seeds"])
    print(steps / (time.process_time() - began), flush=True)
"""


def rates_in_turn(trees: list[Path], game: str, work: Path) -> Array:
    """Return the steps per CPU second of the code in each tree: (ROUNDS, trees)."""
    players = [
        subprocess.Popen(
            [sys.executable, "-c", _PLAYER, game, work],
            cwd=tree,
            env=os.environ | {"PYTHONPATH": str(tree)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for tree in trees
    ]
    rates = [[_one_round(player) for player in players] for _ in range(ROUNDS + 1)]
    for player in players:
        player.communicate()
    return np.array(rates[1:])  # The first round compiles.


def _one_round(player: "subprocess.Popen[str]") -> float:
    assert player.stdin and player.stdout
    print(file=player.stdin, flush=True)
    return float(player.stdout.readline())


def main() -> None:
    commit = sys.argv[1] if sys.argv[1:] else FIRST_RELEASE
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    print_header("Game", f"M steps per CPU second at {commit}", "Now", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        earlier, work = Path(scratch, "earlier"), Path(scratch, "work.npz")
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(earlier, filter="data")
        pin(0)
        for game in GAMES:
            _, genomes, seeds = trained({"game": game})
            np.savez(work, genomes=genomes, seeds=seeds)
            rates = rates_in_turn([earlier, ROOT], game, work) / 1e6
            then, now = np.median(rates, axis=0)
            low, ratio, high = np.quantile(rates[:, 1] / rates[:, 0], [0, 0.5, 1])
            print_row(game, f"{then:.2f}", f"{now:.2f}", f"{ratio:.2f} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
