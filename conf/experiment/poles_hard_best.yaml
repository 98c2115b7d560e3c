# @package _global_
# The hard form in the fewest evaluations: CMA-ES on one recurrent unit, with five weights.
defaults:
  - override /game: poles  # the game
  - override /algo: cma  # the algorithm
  - override /net: recurrent  # its memory stands in for the speeds

game:
  max_steps: 1000  # the length of a training episode
observer: positions  # no speeds
fitness: damping  # Gruau's, which forbids jiggling
solve: generalise  # 100,000 steps from the fixed start, and 1,000 from 200 of the 625 starts
net:
  hidden: [1]  # one unit, which sees its own last value
  bias: false  # the task is the same when mirrored
algo:
  covariance: full  # good weights depend closely on each other
  sigma: 0.5  # the first step size
  init_sigma: 0.0  # the first mean is 0
  restart: 40  # generations of patience
pop: 12  # genomes in a generation
generations: 2000  # a run that has not solved it by then counts as failed
