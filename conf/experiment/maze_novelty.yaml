# @package _global_
# The maze, ranked by novelty. maze_fitness differs only in its ranker.
defaults:
  - override /game: maze  # the game
  - override /algo: novelty  # the ranker

algo:
  selection: tournament  # only the order counts, so the scale of a merit has no effect
  sigma: 0.5  # the size of a mutation
