"""Generations that are kept as recipes, from which any worker can build any genome."""
