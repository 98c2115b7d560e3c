"""How often novelty and fitness solve the maze, and where their robots end.

python -m experiments.maze [PICTURE.png]

The maze and the settings were tried on seeds 0 and from 1,000 on. These runs have seeds from 1.
The picture has every robot of the first seed's runs: novelty on the left, and fitness on the right.
"""

import statistics
import sys
import tempfile

import numpy as np
from PIL import Image

import evo
from evo.exports.picture import render
from games.core.contract import Stats
from games.maze import Maze
from games.maze.drawing import draw_ends

SEEDS = range(1, 21)
EXPERIMENTS = ("maze_novelty", "maze_fitness")
_PANEL_WIDTH = 420


def search(experiment: str, seed: int) -> Stats:
    """Run an experiment. Return the stats of all its robots, each of shape (robots, 1)."""
    with tempfile.TemporaryDirectory() as folder:
        stats = [one.stats for one in evo.iterate(experiment=experiment, seed=seed, out=folder)]
    return {name: np.concatenate([one[name] for one in stats]) for name in stats[0]}


def main(picture: str | None = None) -> None:
    print("| Experiment | Solved | Median evaluations, if solved |\n|---|--:|--:|")
    panels = []
    for experiment in EXPERIMENTS:
        runs = [search(experiment, seed) for seed in SEEDS]
        solved = [len(run["solved"]) for run in runs if run["solved"].any()]
        median = f"{statistics.median(solved):,.0f}" if solved else ""
        print(f"| `{experiment}` | {len(solved)} of {len(runs)} | {median} |", flush=True)
        panels.append(np.asarray(render(draw_ends(runs[0], Maze().tables()), _PANEL_WIDTH)))
    if picture:
        Image.fromarray(np.hstack(panels)).save(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
