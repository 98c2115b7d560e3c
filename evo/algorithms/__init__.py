"""Search algorithms behind one ask/tell interface. None of them plays a game."""

from collections.abc import Mapping
from typing import Any

from evo.algorithms.base import Algorithm
from evo.algorithms.cma import CMAES
from evo.algorithms.es import EvolutionStrategy
from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.map_elites import MapElites
from evo.algorithms.neat import NEAT
from evo.algorithms.random_search import RandomSearch
from evo.algorithms.tally import Tally
from evo.plugins.named import FROM

ALGORITHMS: dict[str, type[Algorithm]] = {
    algorithm.name: algorithm
    for algorithm in (
        GeneticAlgorithm,
        CMAES,
        EvolutionStrategy,
        MapElites,
        NEAT,
        RandomSearch,
        Tally,
    )
}


def algorithm_for_net(section: Mapping[str, Any]) -> type[Algorithm] | None:
    """Return the algorithm that brings the net of a config's section, if one does."""
    bringers = {kind.brings_net.name: kind for kind in ALGORITHMS.values() if kind.brings_net}
    return None if FROM in section else bringers.get(section.get("name", ""))
