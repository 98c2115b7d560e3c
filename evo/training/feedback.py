"""What an algorithm is told of a generation."""

import numpy as np

from evo.algorithms.tally import MARKS
from evo.config.schema import Config
from evo.evaluation.request import Result
from games.core.contract import Array, Stats


def feedback(config: Config, result: Result) -> tuple[Array, Stats]:
    """Return the arguments of `tell`. With objectives, the fitness has a column for each."""
    if not config.reads_stats:
        return result.fitness, {}
    game, stats, genomes = config.player.game, result.stats, result.request.genomes
    told = dict(stats) | {name: trait[:, None] for name, trait in game.traits(stats).items()}
    if not config.algorithm.searches:
        told[MARKS] = result.measures[..., len(game.stats) : game.measures]
    if config.behaviours:
        behaviours = np.moveaxis(config.behaviours(genomes, stats), -1, 0)
        told |= zip(
            config.algorithm.behaviours_of(config.algorithm_settings), behaviours, strict=True
        )
    if config.objectives:
        return config.aggregate(config.objectives(genomes, stats)), told
    return result.fitness, told
