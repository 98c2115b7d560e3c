"""Search algorithms behind one ask/tell interface. None of them plays a game."""

from evo.algorithms.base import Algorithm
from evo.algorithms.cma import CMAES
from evo.algorithms.es import EvolutionStrategy
from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.map_elites import MapElites
from evo.algorithms.random_search import RandomSearch
from evo.algorithms.tally import Tally

ALGORITHMS: dict[str, type[Algorithm]] = {
    algorithm.name: algorithm
    for algorithm in (GeneticAlgorithm, CMAES, EvolutionStrategy, MapElites, RandomSearch, Tally)
}
