"""The evaluations that we need for XOR and for two poles, beside the published figures.

python -m experiments.poles

Settings were chosen on seeds from 1,000 on, and these runs have seeds from 0. Each generation
counts whole, although its solver may not have been its last genome.
"""

import logging
import statistics
import tempfile
from pathlib import Path

import numpy as np

import evo

XOR_SEEDS = 100
POLE_SEEDS = 50
# NEAT's are from Stanley and Miikkulainen (2002). The records are those of CMA-ES and CoSyNE in
# Gomez, Schmidhuber and Miikkulainen (2008).
PUBLISHED_XOR = 4755
PUBLISHED_POLES = {
    "poles_neat": 3600,
    "poles_hard_neat": 33_184,
    "poles_best": 895,
    "poles_hard_best": 3416,
}
_XOR_GENERATIONS = 300


def xor_evaluations(seed: int) -> int | None:
    """Return the evaluations until a net has all four answers right, or None if none ever has."""
    inputs, answers = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    neat = evo.NEAT(inputs=2, outputs=1, pop=150, seed=seed)
    for generation in range(1, _XOR_GENERATIONS + 1):
        outputs = neat.forward(neat.ask(), inputs)[..., 0]
        if ((outputs > 0.5) == answers).all(axis=1).any():
            return generation * neat.pop
        neat.tell((4 - np.abs(outputs - answers).sum(axis=1)) ** 2)
    return None


def pole_evaluations(experiment: str, seed: int) -> int | None:
    """Return the evaluations until an experiment is solved, or None if it is not."""
    with tempfile.TemporaryDirectory() as folder:
        run = evo.train(experiment=experiment, seed=seed, test={"episodes": 0}, out=Path(folder))
        summary = run.summary or {}
    return int(summary["evaluations"]) if summary["solved"] else None


def print_row(task: str, results: list[int | None], published: int) -> None:
    """Print the mean of the runs that succeeded, with its standard error, and the failures."""
    solved = [count for count in results if count is not None]
    error = statistics.stdev(solved) / len(solved) ** 0.5
    failures = f"{len(results) - len(solved)} of {len(results)}"
    print(
        f"| {task} | {statistics.mean(solved):,.0f} ± {error:,.0f} | {failures} | {published:,} |",
        flush=True,
    )


def main() -> None:
    logging.getLogger("evo").setLevel(logging.ERROR)  # One experiment limits its nets on purpose.
    print("| Task | Mean evaluations | Failures | Published |\n|---|--:|--:|--:|")
    print_row("XOR", [xor_evaluations(seed) for seed in range(XOR_SEEDS)], PUBLISHED_XOR)
    for experiment, published in PUBLISHED_POLES.items():
        results = [pole_evaluations(experiment, seed) for seed in range(POLE_SEEDS)]
        print_row(f"`experiment={experiment}`", results, published)


if __name__ == "__main__":
    main()
