"""Snake and a genetic algorithm in other frameworks, for `experiments.speed` to race against."""
