"""What the history records of a generation."""

import math

import numpy as np

from games.contract import Array, Game, Stats

_DIVERSITY_SAMPLE = 500


def training_cells(
    game: Game, genomes: Array, stats: Stats, values: Array, fitness: Array
) -> dict[str, float]:
    """Return a row's cells, from fitness per episode (`values`) and per genome (`fitness`)."""
    with np.errstate(over="ignore"):
        return {
            "fitness_best": fitness.max(),
            "fitness_mean": fitness.mean(),
            "score_best": stats["score"].mean(axis=1).max(),
            "score_mean": stats["score"].mean(),
            "score_val": math.nan,
            "fitness_val": math.nan,
            "diversity": diversity(genomes),
            "noise_share": noise_share(values),
            **{f"{name}_mean": column.mean() for name, column in per_genome(game, stats).items()},
        }


def per_genome(game: Game, stats: Stats) -> dict[str, Array]:
    """Return each genome's mean of every stat, and the game's traits: shape (genomes,)."""
    return {**{name: stats[name].mean(axis=1) for name in stats}, **game.traits(stats)}


def diversity(genomes: Array) -> float:
    """Return the root of a gene's mean variance across the population, or across a sample of it."""
    sample = genomes[:: math.ceil(len(genomes) / _DIVERSITY_SAMPLE)]
    return math.sqrt(sample.var(axis=0, dtype=np.float64).mean())


def noise_share(values: Array) -> float:
    """Return how much of the variance between genomes' mean fitness is luck, from 0 to 1.

    It is the residual mean square over that of the genomes, in a two-way analysis of variance of
    `values` (genomes, episodes). An episode that is hard for all changes no rank, and is no noise.
    With one episode, or with no difference between genomes, there is no telling: NaN.
    """
    genomes, episodes = values.shape
    centred = values / (np.abs(values).max() or 1)
    centred = centred - centred.mean(axis=0)
    means = centred.mean(axis=1, keepdims=True)
    if episodes < 2 or np.abs(centred).max() < 1e-12:
        return math.nan
    between = episodes * (means**2).sum() / (genomes - 1)
    residual = ((centred - means) ** 2).sum() / ((genomes - 1) * (episodes - 1))
    return float(residual / max(between, residual))
