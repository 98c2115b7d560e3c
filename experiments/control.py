"""The experiments on MuJoCo, Box2D and the bare Snake board, each on three seeds.

python -m experiments.control [EXPERIMENT ...] [KEY=VALUE ...]

It needs the extras `mujoco` and `box2d`. Settings were chosen on seeds from 1,000.
"""

import statistics
import sys
import tempfile
from typing import Any

import evo
from experiments.tables import print_header, print_row

SEEDS = (1, 2, 3)
EXPERIMENTS = ("swimmer", "hopper", "lunar_lander", "snake_grid")
_TEST_EPISODES = 100


def summary_of(experiment: str, seed: int, keys: dict[str, Any]) -> dict[str, Any]:
    """Run an experiment, and return its summary."""
    keys = {"backend": "ray", "test.episodes": _TEST_EPISODES, **keys}
    with tempfile.TemporaryDirectory() as folder:
        return evo.train(experiment=experiment, seed=seed, out=folder, **keys).summary or {}


def main(*words: str) -> None:
    keys = {key: value for key, _, value in (word.partition("=") for word in words) if value}
    print_header(
        "Experiment", "Median score", "Each seed", "Training steps, in millions", "Minutes"
    )
    for experiment in [word for word in words if "=" not in word] or EXPERIMENTS:
        summaries = [summary_of(experiment, seed, keys) for seed in SEEDS]
        scores = [summary["test"]["score"] for summary in summaries]
        columns = [
            [statistics.median(scores)],
            scores,
            [summary["totals"]["steps"] / 1e6 for summary in summaries],
            [summary["totals"]["seconds"] / 60 for summary in summaries],
        ]
        cells = (", ".join(f"{value:.1f}" for value in column) for column in columns)
        print_row(f"`{experiment}`", *cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
