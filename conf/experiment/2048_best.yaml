# @package _global_
# Our strongest 2048 player with no look-ahead.
defaults:
  - override /game: "2048"  # the game
  - override /algo: es  # it goes on climbing where cma levels off

observer: corners  # the net values each row and column after a slide, and knows where it lies
net:
  hidden: [16]  # one small layer
algo:
  sigma: 0.15  # the size of the sampled steps
  init_sigma: 0.1  # start close to indifference
schedule:
  algo:
    learning_rate: max(0.045 * (1 - steps / 8e9), 0.003)  # it settles after about 7.5 G steps
    weight_decay: 0.04 / (1 + steps / 1e9)  # it keeps the weights small while the strides are noisy
  episodes: min(32 + steps / 2e7, 128)  # more episodes repay the valuing of each genome's lines
pop: 32  # genomes in a generation
episodes: 32  # for each genome, at first
minutes: 10  # on 2 cores
val:
  episodes: 3000  # scores spread widely, so many are needed to rank two champions
  every: 50  # which keeps validation to a small share of the steps
