"""Islands lie in a ring, and each sends copies of its best genomes to the next."""

from collections.abc import Sequence

from evo.algorithms.base import Algorithm
from evo.config.schema import Config
from evo.store.checkpoint import Population
from evo.training.parts import restore
from games.core.contract import Array
from games.core.errors import InputError


def arrivals(
    config: Config, generation: int, populations: Sequence[Population]
) -> Sequence[dict[str, Array] | None]:
    """Return the migrants that reach each island before a generation, from the one before it."""
    migrate = config.migrate
    if len(populations) == 1 or migrate.count == 0 or generation == 0 or generation % migrate.every:
        return [None] * len(populations)
    leaving = [
        _emigrants_of(restore(config, population, island), migrate.count)
        for island, population in enumerate(populations)
    ]
    return [leaving[island - 1] for island in range(len(populations))]


def _emigrants_of(algorithm: Algorithm, count: int) -> dict[str, Array]:
    emigrants = algorithm.emigrants(count)
    if not isinstance(emigrants, dict):
        raise InputError(
            f"algo={algorithm.name} must return a dict of arrays from `emigrants`, "
            f"but returned {type(emigrants).__name__}."
        )
    return emigrants
