"""PGPE and CR-FM-NES beside other libraries, and CMA-ES with a population that grows.

    python -m experiments.strategies [evaluations] [time] [doublings]

Without a word it prints all three tables. The first two need the extra `peers`, and the second an
idle machine. Development used seeds from 1,000 on, and these runs have seeds from 1.
"""

import functools
import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import evo
from experiments.functions import SEEDS, TARGET, rastrigin, rosenbrock
from experiments.tables import print_chosen, print_header, print_row, typed
from games.core.contract import Array

_START, _SIGMA = -1.0, 1.0  # Of every gene. That step size is evosax's default.
_LEARNING_RATE = 0.01  # evosax's default too.
_MOST_GENERATIONS = 5000
_REPEATS = 3


def sphere(x: Array) -> Array:
    """Return minus the squared length of each genome in `x` (pop, genes)."""
    scores: Array = -np.sum(x**2, axis=1)
    return scores


def ellipsoid(x: Array) -> Array:
    """As `sphere`, with the genes scaled by 1 to 1,000."""
    return sphere(x * np.logspace(0, 3, x.shape[1]))


FUNCTIONS = {"Sphere": sphere, "Ellipsoid": ellipsoid, "Rosenbrock": rosenbrock}
Scores = Iterator[Array]
"""A search, as the scores of one generation after another."""


class Task(NamedTuple):
    """What each library is given. Without an optimizer, the method is CR-FM-NES, or else PGPE."""

    function: Callable[[Array], Array]
    genes: int
    pop: int
    optimizer: str | None = None


def scores_of(algorithm: evo.Algorithm, function: Callable[[Array], Array]) -> Scores:
    """Search with one of our algorithms."""
    while True:
        scores = function(np.asarray(algorithm.ask(), np.float64))
        yield scores
        algorithm.tell(scores)


def ours(task: Task, seed: int) -> Scores:
    """Search with evo."""
    keys: dict[str, Any] = {"genes": task.genes, "pop": task.pop, "seed": seed, "sigma": _SIGMA}
    keys["start"] = np.full(task.genes, _START)
    if task.optimizer:
        keys |= {"optimizer": task.optimizer, "learning_rate": _LEARNING_RATE}
    return scores_of((evo.PGPE if task.optimizer else evo.CRFMNES)(**keys), task.function)


@functools.cache
def _evosax_for(genes: int, pop: int, optimizer: str | None) -> Any:
    """Each is compiled once."""
    import optax
    from evosax.algorithms import CR_FM_NES, PGPE
    from evosax.core.optimizer import clipup

    if not optimizer:
        return CR_FM_NES(pop, np.zeros(genes, np.float32))
    steps = {
        "clipup": clipup(_LEARNING_RATE, max_velocity=2 * _LEARNING_RATE),
        "adam": optax.adam(_LEARNING_RATE),
    }
    return PGPE(pop, np.zeros(genes, np.float32), steps[optimizer])


def evosax(task: Task, seed: int) -> Scores:
    """Search with evosax, whose `ask` and `tell` are each compiled."""
    import jax

    search = _evosax_for(task.genes, task.pop, task.optimizer)
    params = jax.device_put(search.default_params.replace(std_init=_SIGMA))
    first, *keys = np.asarray(jax.random.split(jax.random.PRNGKey(seed), _MOST_GENERATIONS + 1))
    state = search.init(first, np.full(task.genes, _START, np.float32), params)
    for key in keys:
        genomes, state = search.ask(key, state, params)
        scores = task.function(np.asarray(genomes, np.float64))
        yield scores
        state, _ = search.tell(key, genomes, -scores, state, params)  # It draws nothing.


def crfmnes(task: Task, seed: int) -> Scores:
    """Search with the library of CR-FM-NES's authors."""
    from crfmnes import CRFMNES

    def cost(column: Array) -> float:
        return -float(task.function(column.T)[0])

    start = np.full((task.genes, 1), _START)
    search = CRFMNES(
        task.genes, cost, start, _SIGMA, task.pop, seed=seed, use_constraint_violation=False
    )
    while True:
        yield -search.one_iteration()[1]


def evaluations(search: Scores, target: float, budget: int) -> float:
    """Return the evaluations until a generation has passed the target, or infinity if none does."""
    spent = 0
    with np.errstate(all="ignore"):
        for scores in search:
            spent += len(scores)
            if spent > budget or np.isnan(scores).any():
                break
            if scores.max() > target:
                return spent
    return math.inf


def summed_up(counts: list[float]) -> tuple[str, int]:
    """Return the median, in which a failure counts as infinity, and the number of failures."""
    return f"{statistics.median(counts):,.0f}".replace("inf", "∞"), counts.count(math.inf)


# A fixed learning rate limits how close PGPE gets.
COMPARISONS = [
    ("PGPE, ClipUp", "clipup", 10, 100, -0.01, evosax),
    ("PGPE, Adam", "adam", 10, 100, -0.01, evosax),
    ("CR-FM-NES", None, 30, 40, TARGET, evosax),
    ("CR-FM-NES", None, 30, 40, TARGET, crfmnes),
]


def print_evaluations() -> None:
    """Print the median evaluations that we need, and that another library does."""
    print_header(
        "Method", "Function", "evo", "Failures", "Library", "Its evaluations", "Failures", "Ratio"
    )
    for method, optimizer, genes, pop, target, library in COMPARISONS:
        for name, function in FUNCTIONS.items():
            task, budget = Task(function, genes, pop, optimizer), pop * _MOST_GENERATIONS
            own, other = (
                [evaluations(search(task, seed), target, budget) for seed in SEEDS]
                for search in (ours, library)
            )
            ratio = f"{statistics.median(own) / statistics.median(other):.2f}".replace("nan", "–")
            print_row(method, name, *summed_up(own), library.__name__, *summed_up(other), ratio)


def generation_seconds(search: Scores, generations: int = 50) -> float:
    """Return the CPU time of a generation. The first few, which may compile, do not count."""
    list(itertools.islice(search, 4))
    began = time.process_time()
    list(itertools.islice(search, generations))
    return (time.process_time() - began) / generations


def print_time() -> None:
    """Print the least time of `ask` and `tell` over a few repeats."""
    print_header("Genes", "`pop`", "`evo.PGPE`", "evosax", "`evo.CRFMNES`", "evosax")
    for genes, pop in ((30, 40), (323, 100), (323, 1000), (10_000, 100)):
        tasks = [Task(lambda x: -np.abs(x[:, 0]), genes, pop, one) for one in ("clipup", None)]
        least = [
            min(generation_seconds(search(task, seed)) for seed in SEEDS[:_REPEATS])
            for task in tasks
            for search in (ours, evosax)
        ]
        print_row(f"{genes:,}", f"{pop:,}", *(f"{seconds * 1000:.2f}" for seconds in least))


def print_doublings() -> None:
    """Print how CMA-ES does on Rastrigin's function without restarts, and with both kinds."""
    print_header("Settings", "Evaluations", "Failures")
    first: dict[str, Any] = {"genes": 10, "pop": 10, "start": np.full(10, 3), "sigma": 2}
    every: list[dict[str, Any]] = [{}, {"restart": 50}, {"restart": 50, "doublings": 9}]
    for keys in every:
        searches = (evo.CMAES(**first, **keys, covariance="full", seed=seed) for seed in SEEDS)
        counts = [evaluations(scores_of(cma, rastrigin), TARGET, 200_000) for cma in searches]
        print_row(typed(keys) if keys else "No restarts", *summed_up(counts))


if __name__ == "__main__":
    print_chosen(
        {"evaluations": print_evaluations, "time": print_time, "doublings": print_doublings}
    )
