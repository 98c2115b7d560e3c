"""`evo.maximize` on plain functions: beside pycma, and on one and two Ray workers.

    python -m experiments.functions [evaluations] [time] [workers]

Without a word it prints all three tables. The first two need the extra `peers`, and the last two
an idle machine. Development used seeds from 1,000 on, and these runs have seeds from 1.
"""

import logging
import math
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import evo
from experiments.tables import print_chosen, print_header, print_row
from games.core.contract import Array

SEEDS = range(1, 22)  # For pycma, 0 is no fixed seed.
TARGET = -1e-8
_CALL_SECONDS = 0.01
_REPEATS = 3


def rosenbrock(x: Array) -> Array:
    """Return minus Rosenbrock's function of each genome in `x` (pop, genes)."""
    scores: Array = np.sum(-100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 - (1 - x[:, :-1]) ** 2, axis=1)
    return scores


def rastrigin(x: Array) -> Array:
    """Return minus Rastrigin's function of each genome in `x` (pop, genes)."""
    scores: Array = np.sum(10 * (np.cos(2 * np.pi * x) - 1) - x**2, axis=1)
    return scores


def slow_sphere(x: Array) -> float:
    """Return minus the squared length of a genome, after 10 ms of work for a core."""
    end = time.thread_time() + _CALL_SECONDS
    while time.thread_time() < end:
        pass
    return -float(x @ x)


class Task(NamedTuple):
    """A function, and what both libraries are given for it. Every gene begins at `start`."""

    function: Callable[[Array], Array]
    genes: int
    pop: int
    start: float
    sigma: float
    budget: int
    bounds: tuple[float, ...] = ()


TASKS = {
    "Rosenbrock": Task(rosenbrock, genes=10, pop=10, start=0, sigma=0.5, budget=10_000),
    "Rosenbrock, more genes": Task(rosenbrock, genes=30, pop=14, start=0, sigma=0.5, budget=56_000),
    "Rosenbrock within (-2, 1)": Task(
        rosenbrock, genes=10, pop=10, start=0, sigma=0.5, budget=10_000, bounds=(-2, 1)
    ),
    "Rastrigin": Task(rastrigin, genes=10, pop=400, start=3, sigma=2, budget=60_000),
}


def our_evaluations(task: Task, seed: int) -> float:
    """Return the evaluations until a generation has reached TARGET, or infinity if none does."""
    with tempfile.TemporaryDirectory() as folder:
        history = evo.maximize(
            task.function,
            genes=task.genes,
            batched=True,
            algo={"name": "cma", "sigma": task.sigma, "bounds": task.bounds},
            pop=task.pop,
            init=np.full(task.genes, float(task.start)),
            evaluations=task.budget,
            stop=f"score_best > {TARGET}",
            seed=seed,
            backend="local",
            out=folder,
        ).history
        reached = np.asarray(history["evaluations"])[np.asarray(history["score_best"]) > TARGET]
    return float(reached[0]) if len(reached) else math.inf


def pycma_for(task: Task, seed: int) -> Any:
    """Return pycma's optimiser, with its defaults for all that the task does not set."""
    import cma

    options = {"popsize": task.pop, "seed": seed, "verbose": -9}
    bounds = {"bounds": list(task.bounds)} if task.bounds else {}
    return cma.CMAEvolutionStrategy([task.start] * task.genes, task.sigma, options | bounds)


def pycma_evaluations(task: Task, seed: int) -> float:
    """As `our_evaluations`. Only the budget ends a run, and none of pycma's own criteria."""
    optimiser = pycma_for(task, seed)
    for evaluations in range(task.pop, task.budget + 1, task.pop):
        points = optimiser.ask()
        scores = task.function(np.array(points))
        if scores.max() > TARGET:
            return evaluations
        optimiser.tell(points, (-scores).tolist())
    return math.inf


def print_evaluations() -> None:
    """Print the median evaluations of both libraries. A run that fails counts as infinity."""
    print_header("Function", "Genes", "`pop`", "evo", "Failures", "pycma", "Failures", "Ratio")
    for name, task in TASKS.items():
        medians, cells = [], []
        for evaluations in (our_evaluations, pycma_evaluations):
            counts = [evaluations(task, seed) for seed in SEEDS]
            medians.append(statistics.median(counts))
            cells += [f"{medians[-1]:,.0f}", counts.count(math.inf)]
        print_row(name, task.genes, task.pop, *cells, f"{medians[0] / medians[1]:.2f}")


def generation_seconds(task: Task, generations: int) -> tuple[float, float]:
    """Return the CPU time of a generation's `ask` and `tell`, in `evo.CMAES` and in pycma."""
    start = np.full(task.genes, task.start)
    ours = evo.CMAES(
        genes=task.genes, pop=task.pop, start=start, sigma=task.sigma, covariance="full"
    )
    theirs = pycma_for(task, seed=1)
    began = time.process_time()
    for _ in range(generations):
        ours.tell(task.function(ours.ask()))
    between = time.process_time()
    for _ in range(generations):
        points = theirs.ask()
        theirs.tell(points, (-task.function(np.array(points))).tolist())
    return (between - began) / generations, (time.process_time() - between) / generations


def print_time() -> None:
    """Print the least time of a generation on Rosenbrock's function, over a few repeats."""
    print_header("Genes", "`pop`", "`evo.CMAES`, ms", "pycma, ms")
    for genes, pop in ((10, 10), (10, 400), (30, 14), (100, 17), (300, 21), (1000, 24)):
        task = TASKS["Rosenbrock"]._replace(genes=genes, pop=pop)
        least = np.min([generation_seconds(task, 100) for _ in range(_REPEATS)], axis=0)
        print_row(f"{genes:,}", pop, *(f"{seconds * 1000:.2f}" for seconds in least))


def calls_a_second(workers: int, pop: int) -> float:
    """Return the rate of a run of `slow_sphere` on Ray, without its first five generations."""
    with tempfile.TemporaryDirectory() as folder:
        keys: dict[str, Any] = {"backend": "ray", "workers": workers, "out": folder}
        history = evo.maximize(slow_sphere, genes=30, pop=pop, evaluations=1400, **keys).history
        calls, seconds = (np.asarray(history[name])[4:] for name in ("evaluations", "seconds"))
    return float((calls[-1] - calls[0]) / (seconds[-1] - seconds[0]))


def print_workers() -> None:
    """Print the best of a few interleaved runs with one worker and with two."""
    print_header("`pop`", "Calls a second, one worker", "Two workers", "Ratio")
    for pop in (14, 100):
        rates = [[calls_a_second(workers, pop) for workers in (1, 2)] for _ in range(_REPEATS)]
        one, two = np.max(rates, axis=0)
        print_row(pop, f"{one:.0f}", f"{two:.0f}", f"{two / one:.2f}")


def main() -> None:
    logging.getLogger("evo").setLevel(logging.ERROR)  # A run that fails is told of its stall.
    print_chosen({"evaluations": print_evaluations, "time": print_time, "workers": print_workers})


if __name__ == "__main__":
    main()
