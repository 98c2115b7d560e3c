# @package _global_
# The maze, ranked by fitness. maze_novelty differs only in its ranker.
defaults:
  - override /game: maze  # the game
  - override /algo: ga  # the ranker

algo:
  selection: tournament  # only the order counts, so the scale of a merit has no effect
  sigma: 0.5  # the size of a mutation
