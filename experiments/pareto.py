"""Our NSGA-II beside pymoo's on ZDT1 to 3, and what ranking costs. It needs the extra `peers`.

python -m experiments.pareto

IGD is the mean distance from points of the true front to the nearest that was found. Both sides
have their defaults, and call the same function. They take turns on one core.
"""

import time
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import evo
from evo.algorithms.rankers.fronts import pareto_merits
from evo.algorithms.rankers.novelty import novelty_of
from experiments.timing import pin, take_turns
from games.core.contract import Array

SEEDS = range(11)
POP, EVALUATIONS = 100, 25_000
LARGE_POP = 10_000
_ARCHIVED = 2500
_SNAKE_GENERATIONS = 20
_OBJECTIVES = ("fruits", "steps", "left_turns", "right_turns", "died_wall")


def our_front(problem: Any, seed: int) -> Array:
    """Return the front (members, 2) that we find for a pymoo problem, which is minimised."""
    nsga = evo.NSGA2(genes=problem.n_var, pop=POP, bounds=(0, 1), seed=seed)
    for _ in range(EVALUATIONS // POP):
        nsga.tell(-problem.evaluate(nsga.ask().astype(float)))
    return -nsga.front()


def their_front(problem: Any, seed: int) -> Array:
    """Return the front that pymoo finds."""
    front: Array = minimize(problem, NSGA2(pop_size=POP), ("n_eval", EVALUATIONS), seed=seed).F
    return front


def compare_on_zdt() -> None:
    print("| Problem | Our median IGD | pymoo's | Times as fast |\n|---|--:|--:|--:|")
    for name in ("zdt1", "zdt2", "zdt3"):
        problem = get_problem(name)
        distance = IGD(problem.pareto_front())
        distances, seconds = np.zeros((2, 2, len(SEEDS)))
        for seed in SEEDS:
            for side, search in enumerate((our_front, their_front)):
                began = time.process_time()
                front = search(problem, seed)
                seconds[side, seed] = time.process_time() - began
                distances[side, seed] = distance(front)
        ours, theirs = np.median(distances, axis=1)
        ratio = np.median(seconds[1] / seconds[0])
        print(f"| {name.upper()} | {ours:.5f} | {theirs:.5f} | {ratio:.1f} |", flush=True)


def time_ranking() -> None:
    """Print what ranking costs beside playing, for a young Snake population of LARGE_POP."""
    with evo.Problem(game="snake", workers=1) as problem:
        ga = evo.GeneticAlgorithm(genes=problem.genes, pop=LARGE_POP)
        for generation in range(_SNAKE_GENERATIONS):
            scores = problem.evaluate(ga.ask(), seed=generation)
            ga.tell(scores.fitness)
        values = np.column_stack([scores.stats[name].mean(axis=1) for name in _OBJECTIVES])
        values[:, 1] *= -1
        archive = values[-_ARCHIVED:, :2] + 0.1  # No behaviour in it is a copy of a living one.
        works = {
            "playing": lambda: len(problem.evaluate(ga.ask()).fitness),
            "NSGA-II, 2 objectives": lambda: len(pareto_merits(values[:, :2])),
            "NSGA-II, 5 objectives": lambda: len(pareto_merits(values)),
            "Novelty, 2 behaviours": lambda: len(novelty_of(values[:, :2], archive, 15)),
        }
        rates = take_turns(works, rounds=5)
    playing = rates.pop("playing")
    print("\n| Ranking | Share of the time to play |\n|---|--:|")
    for name, rate in rates.items():
        print(f"| {name} | {np.median(playing / rate):.1%} |")


def main() -> None:
    pin(0)
    compare_on_zdt()
    time_ranking()


if __name__ == "__main__":
    main()
