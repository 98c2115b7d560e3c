"""The Python API. Keyword arguments are the keys of the commands."""

from evo.api.generation import Generation
from evo.api.keys import program_code
from evo.api.problem import Problem
from evo.api.results import Run, evaluate, load, load_history
from evo.api.training import iterate, maximize, sweep, train

__all__ = [
    "Generation",
    "Problem",
    "Run",
    "evaluate",
    "iterate",
    "load",
    "load_history",
    "maximize",
    "program_code",
    "sweep",
    "train",
]
