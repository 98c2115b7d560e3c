"""The work that every rival is given: the default Snake run, judged as `evo.run` judges it.

It imports nothing of `evo`, so that PyGAD and evosax do not pay for our start-up.
"""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

SIZE, HUNGER = 20, 100
SIZES = (25, 10, 10, 10, 10, 3)
GENES = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(SIZES))
POP, EPISODES, INIT_SIGMA = 1000, 5, 0.4
VALIDATE_EVERY, CANDIDATES, VAL_SEEDS = 5, 5, 2**31 + np.arange(100)
WINDOW = [
    (ahead, right)
    for ahead in range(2, -3, -1)
    for right in range(-2, 3)
    if (ahead, right) not in ((0, 0), (-1, 0))
]

Array: TypeAlias = NDArray[Any]
Play = Callable[[Array, Array], tuple[Array, Array]]
"""From genomes and seeds to the fruits and the steps, each (genomes, seeds)."""
Announce = Callable[[Array], None]
"""Is given each new champion."""


def first_genomes(seed: int) -> Array:
    return np.random.default_rng(seed).normal(0, INIT_SIGMA, (POP, GENES)).astype(np.float32)


def split(genomes: Array) -> list[Array]:
    """Return each layer of genomes (..., genes) as (..., inputs and then the bias, outputs)."""
    shapes = [(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(SIZES)]
    parts = np.split(genomes, np.cumsum([m * n for m, n in shapes[:-1]]), axis=-1)
    return [part.reshape(*part.shape[:-1], *s) for part, s in zip(parts, shapes, strict=True)]


def judge(play: Play, seed: int, announce: Announce) -> Callable[[Array], Array]:
    """Return the fitness function for one run. Each call of it is a generation."""
    generations, record = itertools.count(), -np.inf

    def merit(genomes: Array, seeds: Array) -> Array:
        return np.asarray(np.square(play(genomes, seeds)[0]).mean(axis=1))

    def fitness(genomes: Array) -> Array:
        nonlocal record
        generation = next(generations)
        rng = np.random.default_rng([seed, 2, generation])
        values = merit(genomes, rng.choice(2**31, EPISODES, replace=False))
        if generation % VALIDATE_EVERY == 0:
            candidates = np.asarray(genomes)[np.argsort(-values)[:CANDIDATES]]
            validated = merit(candidates, VAL_SEEDS)
            if validated.max() > record:
                record = validated.max()
                announce(candidates[validated.argmax()])
        return values

    return fitness
