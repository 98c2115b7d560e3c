"""NEAT.

After Stanley and Miikkulainen (2002), "Evolving Neural Networks through Augmenting Topologies".
"""

from evo.algorithms.neat.algorithm import NEAT

__all__ = ["NEAT"]
