# @package _global_
# Othello with Jaśkowski's 288 weights, trained against itself and its past champions alone.
defaults:
  - override /game: othello  # the game
  - override /algo: es  # the algorithm
  - override /net: tuples  # all pairs of neighbouring cells

opponent: self  # in training and in validation
fitness: score + disc_difference / 40  # the margin tells more than the outcome alone
algo:
  sigma: 0.1  # the size of the sampled steps
  learning_rate: 0.02  # about how far a gene moves in a generation
  init_sigma: 0.0  # the first mean is 0
pop: 200  # genomes in a generation
episodes: 6  # for each genome
minutes: 10  # the training time
val:
  episodes: 600  # for the mean
  every: 25  # generations between validations
test:
  episodes: 10000  # as in the league
