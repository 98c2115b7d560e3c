"""Search algorithms behind one ask/tell interface. None of them plays a game."""

from evo.algorithms.base import Algorithm
from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.random_search import RandomSearch

ALGORITHMS: dict[str, type[Algorithm]] = {
    algorithm.name: algorithm for algorithm in (GeneticAlgorithm, RandomSearch)
}
