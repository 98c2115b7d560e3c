"""What the history records of a generation."""

import math
from collections.abc import Sequence

import numpy as np

from evo.algorithms.recipes.recipe import Genomes
from evo.analysis.qd_scores import OFFSET, QD_SCORE, counted_from
from evo.config.columns import SOLVED
from evo.evaluation.race import EPISODES_PLAYED
from evo.evaluation.request import Result
from games.core.contract import Array, Game, Stats

_SAMPLE_GENOMES = (8, 500)  # The fewest and the most that diversity is measured on.
_SAMPLE_GENES = 2**20
_ROUNDING_ERROR = 1e-12


def training_cells(genomes: Genomes | None, result: Result) -> dict[str, float]:
    """Return what training adds to a generation's row of the history, by column.

    `genomes` is None if their genes do not line up. The validation columns are NaN here.
    """
    assert result.values is not None
    sums, fitness = result.sums, result.fitness
    means = sums.means(result.values.size)
    with np.errstate(over="ignore"):
        cells = {
            "fitness_best": fitness.max(),
            "fitness_mean": fitness.mean(),
            "score_best": sums.best_score,
            "score_mean": means["score"],
            "score_val": math.nan,
            "fitness_val": math.nan,
            "diversity": math.nan if genomes is None else diversity(genomes),
            "noise_share": noise_share(result.values),
        }
    return cells | {f"{name}_mean": mean for name, mean in means.items()}


def per_genome(game: Game, stats: Stats) -> dict[str, Array]:
    """Return each genome's mean of every stat, and the game's traits, each of shape (genomes,)."""
    columns = {name: stats[name].mean(axis=1) for name in stats}
    columns.update(game.traits(stats))
    return columns


def diversity(genomes: Genomes) -> float:
    """Return the typical spread of a gene across `genomes` (pop, genes).

    It is the root of the genes' mean variance. A large population is sampled at even steps.
    """
    return math.sqrt(_sample(genomes).var(axis=0, dtype=np.float64).mean())


def centre(genomes: Genomes) -> Array:
    """Return the mean (genes,) of the genomes that `diversity` looks at."""
    mean: Array = _sample(genomes).mean(axis=0, dtype=np.float64)
    return mean


def _sample(genomes: Genomes) -> Array:
    fewest, most = _SAMPLE_GENOMES
    count = min(max(_SAMPLE_GENES // max(genomes.shape[1], 1), fewest), most)
    return genomes[:: math.ceil(len(genomes) / count)]


def whole_run_cells(rows: Sequence[dict[str, float]], centres: Array | None) -> dict[str, float]:
    """Return a generation's training cells for all populations together, from those of each.

    The best is the best of any. Diversity counts the spread between their `centres`
    (populations, genes) as well as that within them. Episodes add up, and other cells are means.
    """
    if all(OFFSET in row for row in rows):
        lowest = min(row[OFFSET] for row in rows)
        rows = [row | {QD_SCORE: counted_from(lowest, row), OFFSET: lowest} for row in rows]
    cells = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row[name] for row in rows if not math.isnan(row.get(name, math.nan))]
        if not values:
            cells[name] = math.nan
        elif name in ("fitness_best", "score_best", SOLVED, OFFSET):
            cells[name] = max(values)
        elif name == EPISODES_PLAYED:
            cells[name] = sum(values)
        else:
            cells[name] = math.fsum(value / len(values) for value in values)
    if centres is not None:
        within = np.mean([row["diversity"] ** 2 for row in rows])
        cells["diversity"] = math.sqrt(within + centres.var(axis=0).mean())
    return cells


def noise_share(values: Array) -> float:
    """Return how much of the variance between genomes' mean fitness is luck, from 0 to 1.

    It is the residual mean square over that of the genomes, in a two-way analysis of variance of
    `values` (genomes, episodes). An episode that is hard for all changes no rank, and is no noise.
    The result is NaN if there is only one episode, or no difference between genomes.
    """
    genomes, episodes = values.shape
    scaled = values / (np.abs(values).max() or 1)  # So that no square overflows.
    centred = scaled - scaled.mean(axis=0)
    means = centred.mean(axis=1, keepdims=True)
    if episodes < 2 or np.abs(centred).max() < _ROUNDING_ERROR:
        return math.nan
    between = episodes * (means**2).sum() / (genomes - 1)
    residual = ((centred - means) ** 2).sum() / ((genomes - 1) * (episodes - 1))
    return float(residual / max(between, residual))
