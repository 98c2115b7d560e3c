"""Novelty search: Lehman and Stanley (2011), "Abandoning Objectives"."""

from typing import Literal

from evo.algorithms.ga import GeneticAlgorithm, Operator
from evo.algorithms.neat.operators import NeatBreeder
from evo.algorithms.rankers.novelty import NoveltyRanker


class NoveltySearch(NoveltyRanker, GeneticAlgorithm):
    """Keeps the genomes that behave least like any others, and breeds as the GA does.

    `tell` needs the stats that `behaviour` names.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: A genome (genes,) to breed the first generation from. Without one, it is random.
        behaviour: The names of the stats whose means are a genome's behaviour.
        neighbours: Novelty is the mean distance to so many of the nearest behaviours, in the
            generation and in the archive.
        fitness_weight: From 0, where only novelty counts, to 1, where only fitness does. Each is
            first scaled to go from 0 to 1 within the generation.
        archive_rate: The chance that a genome's behaviour joins the archive.
        archive_size: The most behaviours in the archive. The oldest leave first.
        survivors: As for `GeneticAlgorithm`.
        selection: As there, by merit in place of fitness.
        tournament_size: As there.
        crossover: As there.
        crossover_rate: As there.
        mutation: As there.
        mutation_rate: As there.
        sigma: As there.
        bounds: As there.
        init_sigma: As there.

    Raises:
        InputError: If an argument is unknown or out of range.
    """

    selection: Literal["roulette", "tournament", "rank"] | Operator = "tournament"

    name = "novelty"
    is_functional = True


class NoveltyNEAT(NoveltyRanker, NeatBreeder):
    """Novelty search that breeds with NEAT's operators."""

    name = "novelty_neat"
    is_functional = True
