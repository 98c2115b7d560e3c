# @package _global_
# Othello with Jaśkowski's 288 weights, trained against the league's own player.
defaults:
  - override /game: othello  # the game
  - override /algo: es  # the algorithm
  - override /net: tuples  # all pairs of neighbouring cells

opponent: heuristic  # in training and in validation
fitness: score + disc_difference / 40  # the margin tells more than the outcome alone
algo:
  sigma: 0.2  # the size of the sampled steps
  learning_rate: 0.04  # about how far a gene moves in a generation, at first
  init_sigma: 0.0  # the first mean is 0
schedule:
  algo:
    learning_rate: max(0.04 * 0.999**generation, 0.003)  # smaller steps average out more luck
pop: 200  # genomes in a generation
episodes: 12  # for each genome
minutes: 10  # the training time
val:
  episodes: 4000  # for the mean
  every: 50  # generations between validations
test:
  episodes: 10000  # as in the league
