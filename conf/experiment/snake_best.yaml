# @package _global_
# Our strongest snake for the classic game: the 20×20 board, and the 25 inputs of `window`.
defaults:
  - override /game: snake  # the game
  - override /algo: es  # it gets further in a minute than the GA or cma

net:
  hidden: [24]  # one wide layer learns much faster than the classic four narrow ones
algo:
  sigma: 0.2  # the size of the sampled steps
  weight_decay: 0.02  # without it the weights grow, and the steps count for ever less
schedule:
  algo:
    learning_rate: 0.05 / (1 + steps / 1e9)  # long strides first, and then shorter ones
fitness: fruits  # one lucky game then counts for no more than it is worth
pop: 256  # genomes in a generation
episodes: 2  # for each genome
minutes: 1  # on 2 cores
val:
  episodes: 500  # for the mean
  every: 40  # generations between validations
