"""Every algorithm on four games, with equal training episodes and equal tuning.

    python -m experiments.algorithms [--games NAME ...] [--algos NAME ...] [--out FOLDER]

It takes about 45 minutes of CPU time, shared among the cores. Runs that are finished in FOLDER are
not made again. docs/algorithms.md has the results.
"""

import argparse
import itertools
import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

import evo
from evo.analysis.statistics import holm, rank_test
from experiments.tables import print_header, print_row, typed

Keys = dict[str, Any]

TUNING_SEEDS = (1001, 1002)
SEEDS = range(1, 11)
POPS = (40, 160)
EPISODES = 3
VALIDATIONS = 10
"""At equal distances in every run. The last generation is validated too."""


class Task(NamedTuple):
    """A game, its budget of training episodes, and the behaviour that diversity is measured by."""

    keys: Keys
    evaluations: int
    behaviour: list[str]
    needs_memory: bool = False


_POLES = {
    "game": "poles",
    "observer": "positions",
    "game.start": "grid",
    "game.max_steps": 1000,
    "solve": None,
    "val.episodes": 100,
}
TASKS = {
    "snake": Task({"game": "snake"}, 72_000, ["turn_bias", "steps/1000"]),
    "2048": Task({"game": "2048"}, 19_200, ["steps/1000", "log2(max_tile)/10"]),
    "pacman": Task({"game": "pacman"}, 4_800, ["dots/500", "ghosts_eaten/20"]),
    "poles": Task(_POLES, 24_000, ["steps/1000", "swing/200"], needs_memory=True),
}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "ga": {"sigma": [0.2, 0.6], "survivors": [0.5, 0.1]},
    "cma": {"sigma": [0.3, 1.0], "init_sigma": [0.3, 0.1]},
    "es": {"sigma": [0.1, 0.3], "learning_rate": [0.03, 0.1]},
    "ars": {"sigma": [0.05, 0.15], "learning_rate": [0.02, 0.06]},
    "pgpe": {"sigma": [0.3, 1.0], "optimizer": ["clipup", "adam"]},
    "crfmnes": {"sigma": [0.3, 1.0], "init_sigma": [0.3, 0.1]},
    "cem": {"extra_sigma": [0.03, 0.1], "elites": [0.1, 0.25]},
    "neat": {"sigma": [2.0, 0.7], "survivors": [0.2, 0.05]},
    "map_elites": {"sigma": [0.05, 0.15], "bins": [12, 5]},
    "cma_mae": {"sigma": [0.3, 1.0], "replay": [0.3, 0.0]},
    "novelty": {"sigma": [0.2, 0.6], "fitness_weight": [0.0, 0.5]},
    "random": {"init_sigma": [0.4, 0.13, 1.2, 3.6]},
}
"""Four trials for each of `POPS`. The first value of a setting is its default."""
_DEFAULTS = Path(__file__).parents[1] / "conf/algo"


def trials(algo: str) -> list[Keys]:
    """Return the combinations of settings that an algorithm may try."""
    grid = {"pop": POPS} | {f"algo.{name}": values for name, values in GRIDS[algo].items()}
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def keys_of(task: Task, algo: str, trial: Keys) -> Keys:
    """Return the keys of a run. Every default is spelled out, so that conf/tuned/ has no say."""
    settings = yaml.safe_load((_DEFAULTS / f"{algo}.yaml").read_text())
    keys = task.keys | {f"algo.{name}": value for name, value in settings.items()}
    if "behaviour" in settings:
        keys["algo.behaviour"] = task.behaviour
    if "axes" in settings:  # Only the champion's test is reported.
        keys |= {"algo.axes": task.behaviour, "test.elite_episodes": 0}
    if task.needs_memory:
        keys |= {"algo.recurrent": True} if algo == "neat" else {"net": "recurrent"}
    generations = task.evaluations // (trial["pop"] * EPISODES)
    budget = {"episodes": EPISODES, "evaluations": task.evaluations}
    return keys | trial | budget | {"val.every": generations // VALIDATIONS}


def tune(task: Task, algo: str, folder: Path) -> Keys:
    """Return the trial whose champions score most on validation. No test is played."""

    def validation_score(trial: Keys) -> float:
        keys = keys_of(task, algo, trial) | {"test.episodes": 0}
        name = ",".join(f"{key}={value}" for key, value in trial.items())
        runs = evo.sweep({"seed": TUNING_SEEDS}, **keys, out=folder / name)
        return float(np.mean([(run.summary or {})["champion"]["val_score"] for run in runs]))

    return max(trials(algo), key=validation_score)


def measure(task: Task, algo: str, folder: Path) -> tuple[Keys, np.ndarray]:
    """Return the trial that tuning chooses, and its test score for each of `SEEDS`."""
    trial = tune(task, algo, folder / "tuning" / algo)
    runs = evo.sweep({"seed": SEEDS}, **keys_of(task, algo, trial), out=folder / "results" / algo)
    return trial, np.array([run.best.meta["test"]["score"] for run in runs])


def cells(scores: dict[str, np.ndarray]) -> dict[str, str]:
    """Return each algorithm's median and range, in bold unless it is clearly behind the leader."""
    leader = max(scores, key=lambda algo: np.median(scores[algo]))
    others = [algo for algo in scores if algo != leader]
    p_values = holm([rank_test(scores[algo], scores[leader]) for algo in others])
    behind = {algo for algo, p_value in zip(others, p_values, strict=True) if p_value < 0.05}
    texts = {}
    for algo, values in scores.items():
        mark = "" if algo in behind else "**"
        texts[algo] = (
            f"{mark}{np.median(values):,.0f}{mark} ({min(values):,.0f} to {max(values):,.0f})"
        )
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--algos", nargs="+", choices=GRIDS, default=list(GRIDS))
    parser.add_argument("--out", type=Path, default=Path("runs/comparison"))
    arguments = parser.parse_args()
    logging.getLogger("evo").setLevel(logging.ERROR)  # Poor trials stall.
    columns = []
    print_header("Game", "`algo`", "Chosen")
    for game in arguments.games:
        scores = {}
        for algo in arguments.algos:
            trial, scores[algo] = measure(TASKS[game], algo, arguments.out / game)
            print_row(game, f"`{algo}`", typed(trial))
        columns.append(cells(scores))
    print_header("`algo`", *arguments.games)
    for algo in arguments.algos:
        print_row(f"`{algo}`", *(column[algo] for column in columns))


if __name__ == "__main__":
    main()
