"""Why the GA stalls on Snake, and what gets it going again: `python -m experiments.snake_stall`.

All figures are on validation episodes. It takes about five minutes on one core.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import evo
from experiments.tables import print_header, print_row, typed

RUN: dict[str, Any] = {
    "experiment": "snake_classic",
    "pop": 500,
    "generations": 60,
    "fitness": "(fruits+1)**2 - 100000",
    "workers": 1,
    "test.episodes": 0,
}
FIRST_SEEDS = range(50)
SEEDS = range(1, 11)
CHANGES: list[dict[str, Any]] = [
    {},
    {"algo.sigma": 0.4},
    {"algo.survivors": 0.05},
    {"algo.survivors": 0.05, "race": True},
]


def fruits(policy: evo.Policy) -> float:
    """Return the mean fruits on validation episodes."""
    return evo.evaluate(policy, split="val", workers=1).score


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = [evo.train(**RUN, seed=seed, out=Path(scratch, str(seed))) for seed in FIRST_SEEDS]
        scores = [fruits(run.best) for run in runs]
        order = np.argsort(scores)
        print_header("Seed", "Fruits", "Starved", "First parents", "Last parents", "Luck")
        for seed in order[[0, len(order) // 2, -1]]:  # The worst, the median and the best.
            first, last = runs[seed].history.iloc[0], runs[seed].history.tail(10).mean()
            print_row(
                seed,
                f"{scores[seed]:.1f}",
                f"{last.died_hunger_mean:.0%}",
                f"{first.effective_parents:.0f}",
                f"{last.effective_parents:.0f}",
                f"{last.noise_share:.0%}",
            )

        print_header("60 more generations, with", "Median fruits")
        stalled: dict[str, Any] = {"init": runs[order[0]].path, "init_population": True}
        for change in CHANGES:
            keys = RUN | stalled | change
            ends = [
                fruits(evo.train(**keys, seed=seed, out=tempfile.mkdtemp(dir=scratch)).best)
                for seed in SEEDS
            ]
            print_row(typed(change) if change else "No change", f"{np.median(ends):.1f}")


if __name__ == "__main__":
    main()
