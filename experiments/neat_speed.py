"""Our NEAT beside neat-python, on one core. It needs the extra `peers`.

python -m experiments.neat_speed

Neither side writes a file or draws a picture, and compiling is left out. The rivals take turns,
seed by seed, and the time is the processor's.
"""

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any

import neat
import numba
import numpy as np

import evo
from evo.training.plan import plan_run
from experiments.peers import neat_python_poles as peer
from experiments.timing import pin, take_turns

SEEDS = range(20)
POP = 150
LARGE_POP = 1000
_MOST_GENERATIONS = 300
_TIMED_GENERATIONS = 30


def our_neat(pop: int, seed: int) -> evo.Algorithm:
    """Return the algorithm of `experiment=poles_neat`."""
    return evo.NEAT(inputs=6, outputs=1, pop=pop, seed=seed, **_our_settings())


@functools.cache
def _our_settings() -> dict[str, Any]:
    return plan_run({"experiment": "poles_neat"}).config.algorithm_settings


def solve(problem: evo.Problem, seed: int) -> int | None:
    """Evolve until a net balances. Return the evaluations that took, or None if none does."""
    algorithm = our_neat(POP, seed)
    while algorithm.generation < _MOST_GENERATIONS:
        fitness = problem.evaluate(algorithm.ask()).fitness
        if fitness.max() >= peer.SOLVED_STEPS:
            return (algorithm.generation + 1) * POP
        algorithm.tell(fitness)
    return None


def time_solving() -> None:
    """Print how long each side takes to balance two poles."""
    config = peer.new_config(POP)
    compiled_step = numba.njit(peer.plain_step)
    with evo.Problem(experiment="poles_neat", workers=1) as problem:
        rivals: dict[str, Callable[[int], int | None]] = {
            "evo": functools.partial(solve, problem),
            "neat-python": lambda seed: peer.solve(
                config, seed, peer.plain_step, _MOST_GENERATIONS
            ),
            "neat-python, physics compiled with Numba": lambda seed: peer.solve(
                config, seed, compiled_step, _MOST_GENERATIONS
            ),
        }
        solve(problem, SEEDS.stop)
        peer.balance(lambda inputs: [0.0], compiled_step)
        seconds: dict[str, list[float]] = {name: [] for name in rivals}
        counts: dict[str, list[int | None]] = {name: [] for name in rivals}
        for seed in SEEDS:
            for name, rival in rivals.items():
                began = time.process_time()
                counts[name].append(rival(seed))
                seconds[name].append(time.process_time() - began)
    print("| Two poles | Mean evaluations | Failures | Mean time, as a multiple of ours |")
    print("|---|--:|--:|--:|")
    for name in rivals:
        solved = [count for count in counts[name] if count]
        ratio = sum(seconds[name]) / sum(seconds["evo"])
        print(f"| {name} | {np.mean(solved):,.0f} | {len(SEEDS) - len(solved)} | {ratio:.0f} |")
    print(f"\nOurs took {1000 * np.mean(seconds['evo']):.0f} ms.")


def time_breeding() -> None:
    """Print the speed of whole generations when the fitness is a random number."""
    rng = np.random.default_rng(0)
    config = peer.new_config(LARGE_POP)

    def ours() -> float:
        algorithm = our_neat(LARGE_POP, seed=0)
        for _ in range(_TIMED_GENERATIONS):
            algorithm.tell(rng.random(len(algorithm.ask())))
        return _TIMED_GENERATIONS

    def judge(genomes: Sequence[tuple[int, Any]], config: Any) -> None:
        for (_, genome), fitness in zip(genomes, rng.random(len(genomes)).tolist(), strict=True):
            genome.fitness = fitness

    def theirs() -> float:
        neat.Population(config, seed=0).run(judge, _TIMED_GENERATIONS)
        return _TIMED_GENERATIONS

    rates = take_turns({"evo": ours, "neat-python": theirs}, rounds=3)
    ratio = np.median(rates["evo"] / rates["neat-python"])
    print(f"Without fitness, a generation of {LARGE_POP:,} is {ratio:.0f} times as fast.")


def main() -> None:
    pin(0)
    time_breeding()
    time_solving()


if __name__ == "__main__":
    main()
