"""The work that every rival is given: the default Snake run, judged as `evo.run` judges it.

It imports nothing of `evo`, so that PyGAD and evosax do not pay for our start-up.
"""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

SIZE = 20
HUNGER = 100
SIZES = (25, 10, 10, 10, 10, 3)
"""The net's inputs, hidden layers and outputs."""
GENES = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(SIZES))
POP = 1000
EPISODES = 5
INIT_SIGMA = 0.4
VALIDATE_EVERY = 5
CANDIDATES = 5
_TRAINING_SEEDS = 2**31  # Seeds below this are for training. Those for validation follow.
_EPISODE_STREAM = 2  # With it, a run's seed gives the same episodes as in `evo.run`.
VAL_SEEDS = _TRAINING_SEEDS + np.arange(100)
WINDOW = [
    (ahead, right)
    for ahead in range(2, -3, -1)
    for right in range(-2, 3)
    if (ahead, right) not in ((0, 0), (-1, 0))
]
"""The cells that a snake sees, from its head: a 5 × 5 square without the head and the neck."""

Array: TypeAlias = NDArray[Any]
Play = Callable[[Array, Array], tuple[Array, Array]]
"""Plays genomes (genomes, genes) on seeds. Returns fruits and steps, each (genomes, seeds)."""
Announce = Callable[[Array], None]
"""Is called with each new champion (genes,)."""


def first_genomes(seed: int) -> Array:
    """Return a random first generation: float32, of shape (POP, GENES)."""
    return np.random.default_rng(seed).normal(0, INIT_SIGMA, (POP, GENES)).astype(np.float32)


def split(genomes: Array) -> list[Array]:
    """Return each layer of genomes (..., genes) as (..., inputs and then the bias, outputs)."""
    layers = []
    start = 0
    for inputs, outputs in itertools.pairwise(SIZES):
        end = start + (inputs + 1) * outputs
        shape = (*genomes.shape[:-1], inputs + 1, outputs)
        layers.append(genomes[..., start:end].reshape(shape))
        start = end
    return layers


def judge(play: Play, seed: int, announce: Announce) -> Callable[[Array], Array]:
    """Return the fitness function of one run, from genomes (pop, genes) to their fitness (pop,).

    Each call of it is a generation. Every few generations it also validates the fittest genomes,
    and calls `announce` if one beats the champion.
    """
    generations = itertools.count()
    record = -np.inf

    def mean_squared_fruits(genomes: Array, seeds: Array) -> Array:
        fruits, _ = play(genomes, seeds)
        return np.asarray(np.square(fruits).mean(axis=1))

    def fitness(genomes: Array) -> Array:
        nonlocal record
        generation = next(generations)
        rng = np.random.default_rng([seed, _EPISODE_STREAM, generation])
        values = mean_squared_fruits(genomes, rng.choice(_TRAINING_SEEDS, EPISODES, replace=False))
        if generation % VALIDATE_EVERY == 0:
            candidates = np.asarray(genomes)[np.argsort(-values)[:CANDIDATES]]
            validated = mean_squared_fruits(candidates, VAL_SEEDS)
            if validated.max() > record:
                record = validated.max()
                announce(candidates[validated.argmax()])
        return values

    return fitness
