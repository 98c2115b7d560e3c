"""How a Snake run's cost grows with its workers, its population and its generations.

python -m experiments.scaling [RUN]
"""

import contextlib
import functools
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from evo.backends.launch import Local, Ray, launch
from evo.policies.base import Player
from evo.rollout.arena import Arena
from evo.rollout.seeds import training_seeds
from experiments.tables import print_header, print_row
from experiments.timing import take_turns
from experiments.trained import trained_snakes
from games.contract import Array

POPS = (10_000, 100_000)


def by_workers(player: Player, genomes: Array) -> None:
    """Print the rate of one worker and of two, on each backend."""

    def steps_on(arena: Arena) -> float:
        measures = arena.play(genomes, training_seeds(0, 0, 5))
        return float(measures[..., player.game.stats.index("steps")].sum())

    print_header("Backend", "M steps a second, one worker", "Two", "Ratio")
    for kind in (Local(), Ray(fallback=False)):
        with launch(kind, 2) as both:
            arenas = {"one": Arena(both.split(2)[0], player), "two": Arena(both, player)}
            works = {name: functools.partial(steps_on, arena) for name, arena in arenas.items()}
            one, two = take_turns(works, 41, time.perf_counter).values()
        print_row(
            f"`{kind.name}`",
            f"{np.median(one) / 1e6:.1f}",
            f"{np.median(two) / 1e6:.1f}",
            f"{np.median(two / one):.2f}",
        )


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def watched_run(*keys: str, with_children: bool = False) -> tuple[float, Array]:
    """Run the command. Return its seconds of training, and its memory in MB over time."""
    with tempfile.TemporaryDirectory() as scratch:
        out, sizes = Path(scratch, "run"), []
        command = [sys.executable, "-m", "evo.run", "game=snake", f"out={out}", *keys]
        with Path(scratch, "log").open("w") as log:
            run = psutil.Popen(command, stdout=log, stderr=log)
            while run.poll() is None:
                sizes.append(megabytes([run, *(run.children(True) if with_children else ())]))
                time.sleep(0.2 if with_children else 0.02)
        if run.returncode:
            raise RuntimeError(Path(scratch, "log").read_text())
        totals = json.loads((out / "summary.json").read_text())["totals"]
    return totals["seconds"], np.array(sizes)


def by_population() -> None:
    print_header("Backend", "Seconds, 10,000", "100,000", "Ratio", "MB, 10,000", "100,000", "Ratio")
    for backend in ("local", "ray"):
        rounds = [
            [watched_run(f"pop={pop}", "generations=5", f"backend={backend}") for pop in POPS]
            for _ in range(3)
        ]
        seconds, peaks = np.median([[(s, mb.max()) for s, mb in runs] for runs in rounds], axis=0).T
        print_row(
            f"`{backend}`",
            f"{seconds[0]:.1f}",
            f"{seconds[1]:.1f}",
            f"{seconds[1] / seconds[0]:.1f}",
            round(peaks[0]),
            round(peaks[1]),
            f"{peaks[1] / peaks[0]:.1f}",
        )


def by_generations() -> None:
    keys = "pop=100", "generations=5000"
    print_header("Backend", "MB after a fifth of 5,000 generations", "Half", "Four fifths")
    for backend in ("local", "ray"):
        _, sizes = watched_run(*keys, f"backend={backend}", with_children=True)
        print_row(f"`{backend}`", *(round(sizes[int(len(sizes) * at)]) for at in (0.2, 0.5, 0.8)))


def main() -> None:
    player, last = trained_snakes()
    by_workers(player, last.genomes)
    by_population()
    by_generations()


if __name__ == "__main__":
    main()
