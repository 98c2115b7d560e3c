# @package _global_
# A line net that plays 2048 well with no look-ahead, and better still with it.
defaults:
  - override /game: "2048"  # the game
  - override /algo: es  # it goes on climbing where cma levels off

observer: lines  # the net values the rows and columns after each slide
net:
  hidden: [16]  # one small layer
algo:
  sigma: 0.15  # the size of the sampled steps
  learning_rate: 0.03  # about how far a gene moves in a generation
  weight_decay: 0.03  # without it the weights grow, and the steps count for ever less
  init_sigma: 0.1  # start close to indifference
pop: 128  # genomes in a generation
episodes: 16  # enough to repay the valuing of each genome's lines
minutes: 10  # on 2 cores
val:
  episodes: 2000  # scores spread widely, so many are needed to rank two champions
  every: 20  # which keeps validation to a twentieth of the steps
