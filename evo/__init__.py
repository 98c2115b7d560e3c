"""Neuroevolution for games. Only the names in `__all__` are public."""

from evo.algorithms.base import Algorithm
from evo.algorithms.ga import GeneticAlgorithm
from evo.algorithms.random_search import RandomSearch
from evo.api import Run, evaluate, load_history, sweep, train
from evo.store.policy import Policy, load
from evo.training.evaluation import Evaluation
from evo.version import __version__
from games.errors import InputError

__all__ = [
    "Algorithm",
    "Evaluation",
    "GeneticAlgorithm",
    "InputError",
    "Policy",
    "RandomSearch",
    "Run",
    "__version__",
    "evaluate",
    "load",
    "load_history",
    "sweep",
    "train",
]
