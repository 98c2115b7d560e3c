"""Tetris and MinAtar: our median and worst over training seeds, beside the published scores.

    python -m experiments.benchmarks [--only NAME ...] [--out FOLDER]

All of them take about two hours. The runs have a budget of time, so leave the machine to
them. Those that are finished in FOLDER are not made again. Tuning uses the seeds from 1000.
"""

import argparse
import statistics
from pathlib import Path
from typing import NamedTuple

import evo
from experiments.tables import print_header, print_row

SEEDS = range(1, 4)
_MINATAR = ("asterix", "breakout", "freeway", "seaquest", "space_invaders")


class Published(NamedTuple):
    """A method's mean scores, by our experiment for each game."""

    method: str
    protocol: str
    steps: str
    scores: dict[str, float]


def _in_minatar(*scores: float | None) -> dict[str, float]:
    return {f"minatar_{game}": one for game, one in zip(_MINATAR, scores, strict=True) if one}


PUBLISHED = (
    Published("GameAI-NJUPT's `robust`", "strict 10×10", "", {"tetris_best": 5379}),
    Published("DQN, from MinAtar's plots", "v0", "5 M", _in_minatar(17, 10, 50, 20, 45)),
    Published("Actor-critic, from the same", "v0", "5 M", _in_minatar(20, 17.5, 47, 15, 185)),
    Published("PPO, from gymnax", "gymnax", "10 M", _in_minatar(15, 28, 58, None, 131)),
    Published("PPO, from pgx's plots", "v1", "20 M", _in_minatar(25, 50, 63, 54, 150)),
)
EXPERIMENTS = list(dict.fromkeys(name for row in PUBLISHED for name in row.scores))


def print_experiment(name: str, runs: list[evo.Run]) -> None:
    """Print the row of an experiment's runs, and then those that were published for its game."""
    summaries = [run.summary for run in runs if run.summary]
    scores = [summary["test"]["score"] for summary in summaries]
    steps, seconds = (
        statistics.median(summary["totals"][key] for summary in summaries)
        for key in ("steps", "seconds")
    )
    protocol = runs[0].config["game"].get("protocol", "strict 10×10")
    cost = f"{steps / 1e6:,.0f} M", f"{seconds / 60:.1f}"
    shares = [summary["test"]["stats"].get("cut_off", 0) for summary in summaries]
    figures = f"{statistics.median(scores):,.1f}", f"{min(scores):,.1f}"
    print_row(f"`{name}`", protocol, *figures, *cost, f"{statistics.mean(shares):.1%}")
    for row in PUBLISHED:
        if name in row.scores:
            print_row(row.method, row.protocol, f"{row.scores[name]:,}", "", row.steps, "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    arguments = parser.parse_args()
    print_header(
        "Method", "Protocol", "Score", "Worst seed", "Training steps", "Minutes", "Cut off"
    )
    for name in arguments.only:
        runs = [
            evo.sweep({"seed": [seed]}, experiment=name, out=arguments.out / name / str(seed))[0]
            for seed in SEEDS  # One at a time, so that each has all the cores.
        ]
        print_experiment(name, runs)
    print(
        "\nOurs is the median of the seeds. Cut off is the share of test episodes that reached the "
        "step limit.\nIn MinAtar, evolution plays up to hundreds of times more steps than those "
        "methods did.\nScores under different protocols do not compare."
    )


if __name__ == "__main__":
    main()
