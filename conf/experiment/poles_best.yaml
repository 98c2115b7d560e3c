# @package _global_
# Two poles in the fewest evaluations: CMA-ES on six weights.
defaults:
  - override /game: poles  # the game
  - override /algo: cma  # the algorithm

net:
  hidden: []  # a linear net
  bias: false  # the task is the same when mirrored
algo:
  covariance: full  # good weights depend closely on each other
  sigma: 1.0  # the first step size
  init_sigma: 0.0  # the first mean is 0
  restart: 15  # generations of patience
pop: 8  # about CMA-ES's default for six genes
generations: 2000  # a run that has not solved it by then counts as failed
