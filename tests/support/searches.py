from evo.algorithms import ALGORITHMS

SEARCHES = {name: algorithm for name, algorithm in ALGORITHMS.items() if algorithm.searches}
