"""Search algorithms behind one ask/tell interface. None of them plays a game."""

from collections.abc import Mapping
from typing import Any

from evo.algorithms.ars import ARS
from evo.algorithms.base import Algorithm
from evo.algorithms.cem import CrossEntropy
from evo.algorithms.cma import CMAES
from evo.algorithms.cma_mae import CMAMAE
from evo.algorithms.crfmnes import CRFMNES
from evo.algorithms.es import EvolutionStrategy
from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.map_elites import MapElites, MapElitesNEAT
from evo.algorithms.neat.algorithm import NEAT
from evo.algorithms.novelty import NoveltyNEAT, NoveltySearch
from evo.algorithms.nsga2 import NSGA2, ParetoNEAT
from evo.algorithms.pgpe import PGPE
from evo.algorithms.random_search import RandomSearch
from evo.algorithms.tally import Tally
from evo.plugins.named import FROM

ALGORITHMS: dict[str, type[Algorithm]] = {
    algorithm.name: algorithm
    for algorithm in (
        GeneticAlgorithm,
        CMAES,
        EvolutionStrategy,
        ARS,
        PGPE,
        CRFMNES,
        CrossEntropy,
        MapElites,
        MapElitesNEAT,
        CMAMAE,
        NEAT,
        NSGA2,
        ParetoNEAT,
        NoveltySearch,
        NoveltyNEAT,
        RandomSearch,
        Tally,
    )
}
WITH_NEAT: dict[str, tuple[type[Algorithm], type[Algorithm]]] = {
    NSGA2.name: (NSGA2, ParetoNEAT),
    NoveltySearch.name: (NoveltySearch, NoveltyNEAT),
    MapElites.name: (MapElites, MapElitesNEAT),
}
"""Those that can breed with NEAT's operators: each with its usual ones, and with those."""


def algorithm_for_net(section: Mapping[str, Any]) -> type[Algorithm] | None:
    """Return the plain algorithm that brings the net of a config's section, if one does."""
    kind = None if FROM in section else ALGORITHMS.get(section.get("name", ""))
    return kind if kind and kind.brings_net else None
