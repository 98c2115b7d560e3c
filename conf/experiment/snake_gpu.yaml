# @package _global_
# The classic game, with a population that fills a GPU. With device=cpu it gives the same genomes.
defaults:
  - override /game: snake  # the game
  - override /algo: es  # a large population gives it a sharp gradient

device: gpu  # see docs/gpu.md
net:
  hidden: [24]  # as in snake_best
algo:
  sigma: 0.07  # the size of the sampled steps; a large population can afford small ones
  weight_decay: 0.05  # without it the weights grow, and the steps count for ever less
schedule:
  algo:
    learning_rate: max(0.08 * (1 - generation / 620), 0.005)  # long strides first, and then shorter ones
fitness: fruits  # one lucky game then counts for no more than it is worth
pop: 4096  # genomes in a generation
episodes: 8  # for each genome: a team of threads
generations: 600  # not minutes, so that the result does not depend on the GPU
val:
  episodes: 1000  # for the mean
  every: 20  # generations between validations
