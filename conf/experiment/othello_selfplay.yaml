# @package _global_
# Othello with Jaśkowski's 288 weights, which never meets the league's player before the test.
defaults:
  - override /game: othello  # the game
  - override /algo: es  # the algorithm
  - override /net: tuples  # all pairs of neighbouring cells

opponent: [self, greedy]  # greedy plays one pair of games in three, and punishes a net that keeps too few discs
# A side that is down to one disc can lose them all in one move, so that costs more than a loss.
fitness: score + disc_difference / 60 + 0.5 * min(fewest_discs, 4) - (fewest_discs < 2)  # the margin, and a few discs kept
algo:
  sigma: 0.2  # the size of the sampled steps
  learning_rate: 0.015  # about how far a gene moves in a generation
  weight_decay: 0.1  # without it the weights grow, and the steps count for ever less
  init_sigma: 0.0  # the first mean is 0
schedule:
  game:
    noise: 0.05  # in training alone; less noise leaves less to luck
pop: 200  # genomes in a generation
episodes: 6  # for each genome
minutes: 10  # the training time
val:
  episodes: 2000  # for the mean
  every: 50  # generations between validations
test:
  episodes: 10000  # as in the league
