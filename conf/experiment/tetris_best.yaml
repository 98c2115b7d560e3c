# @package _global_
# Our strongest Tetris player on the strict 10×10 board, with the nine features.
defaults:
  - override /game: tetris  # the game
  - override /algo: es  # it averages over a whole generation, and scores here are mostly luck

game:
  strict: true  # as for the published record
observer:
  scale: running  # the features differ in size, and change with the board's height
net:
  hidden: [16]  # one small layer
algo:
  sigma: 0.1  # the size of the sampled steps
  weight_decay: 0.02  # it keeps the weights small while the strides are noisy
schedule:
  game:
    height: 6 if steps < 1.5e7 else 7 if steps < 6e7 else 8 if steps < 3e8 else 9 if steps < 9e8 else 10  # games on a lower board are much shorter
  algo:
    learning_rate: max(0.03 * (1 - steps / 2.5e8), 0.008 * (1 - steps / 5e9), 0.002)  # it settles
pop: 100  # genomes in a generation
episodes: 4  # for each genome
minutes: 20  # on 2 cores
val:
  episodes: 2000  # a mean of so many has a standard error of 2%
  every: 100  # which keeps validation to a small share of the steps
test:
  episodes: 5000  # for the champion
