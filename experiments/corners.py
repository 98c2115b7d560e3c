"""Uses that are far from the defaults, each beside a usual one: `python -m experiments.corners`."""

import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np

import evo
from experiments.tables import print_header, print_row

GENERATIONS = 20
# A process inherits its parent's peak memory, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB", end="")
"""


def neat_tell(**settings: Any) -> str:
    """Return the time of `tell` for 1,000 nets of Snake's size, once species have formed."""
    neat = evo.NEAT(inputs=25, outputs=3, pop=1000, seed=0, **settings)
    rng = np.random.default_rng(0)
    seconds = []
    for _ in range(GENERATIONS):
        neat.ask()
        began = time.process_time()
        neat.tell(rng.random(neat.pop))
        seconds.append(time.process_time() - began)
    return f"{1000 * statistics.median(seconds):,.0f} ms"


def novelty_tell(behaviours: int) -> str:
    """Return the time of `tell` for 10,000 genomes, whose behaviours are all independent."""
    names = tuple(f"behaviour{number}" for number in range(behaviours))
    search = evo.NoveltySearch(genes=10, pop=10_000, seed=0, behaviour=names)
    rng = np.random.default_rng(0)
    seconds = []
    for _ in range(GENERATIONS // 4):
        search.ask()
        stats = {name: rng.random(search.pop) for name in names}
        began = time.process_time()
        search.tell(rng.random(search.pop), stats)
        seconds.append(time.process_time() - began)
    return f"{1000 * statistics.median(seconds):,.0f} ms"


def command(module: str, *words: str, out: str) -> str:
    """Return the CPU time and the peak memory of a command's second run, which has warm caches."""
    for _ in range(2):
        with tempfile.TemporaryDirectory() as scratch:
            line = [sys.executable, "-m", f"evo.{module}", *words, f"out={scratch}/{out}"]
            cost = subprocess.check_output([sys.executable, "-c", _MEASURE, *line], text=True)
    return cost


def species_plot(**settings: Any) -> str:
    """Return the cost of drawing the species of a run of 50 generations."""
    with tempfile.TemporaryDirectory() as scratch:
        algo = {"name": "neat", **settings}
        evo.train(game="snake", algo=algo, generations=50, episodes=1, out=scratch)
        return command("plot", scratch, "metric=species", "report=false", out="species.png")


def main() -> None:
    print_header("Case", "CPU time", "Beside", "CPU time")
    replay = ("game=snake", "agent=astar")
    million = ("game=snake", "agent=random", "episodes=1000000")
    print_row(
        "`evo.eval` of a million episodes, to CSV",
        command("eval", *million, out="games.csv"),
        "A thousand",
        command("eval", *million[:2], out="games.csv"),
    )
    print_row(
        "A GIF of a whole game of Snake",
        command("export", *replay, out="game.gif"),
        "As HTML",
        command("export", *replay, out="game.html"),
    )
    print_row(
        "`evo.plot metric=species`, `pop=1000 threshold=0.5`",
        species_plot(threshold=0.5),
        "The default threshold",
        species_plot(),
    )
    print_row(
        "NEAT's `tell`, `pop=1000 threshold=0.5`",
        neat_tell(threshold=0.5),
        "The default threshold",
        neat_tell(),
    )
    print_row(
        "Novelty's `tell`, `pop=10000`, 16 behaviours",
        novelty_tell(16),
        "2 behaviours",
        novelty_tell(2),
    )


if __name__ == "__main__":
    main()
