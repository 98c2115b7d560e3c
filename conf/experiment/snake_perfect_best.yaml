# @package _global_
# Our surest and quickest snake for the 10×10 board.
defaults:
  - override /game: snake  # the game
  - override /algo: es  # cma finds faster snakes here, but less reliable ones

game:
  size: 10  # 97 fruits fill it
  hunger: 200  # two laps of the board
observer: timing  # facts about the board after each move, which allow for how the body moves on
net:
  hidden: [16, 16]  # a second layer makes it quicker
algo:
  sigma: 0.12  # the size of the sampled steps
  weight_decay: 0.01  # without it the weights grow, and the steps count for ever less
schedule:  # here `steps` counts the whole run's steps, and in the fitness those of one game
  algo:
    learning_rate: 0.05 / (1 + steps / 6e7)  # long strides first, and then shorter ones
  game:
    hunger: 130  # in training alone, so that a slow way to the fruit costs a game more often
  episodes: min(2 + steps / 1e7, 96)  # few make a quick snake, and then more make it a safe one
fitness: won * (2000 + 1e6 / steps) + fruits  # near 1,000 steps, a loss costs as much as 3,000 more
select: fitness + 9000 * won  # one more loss in 1,000 games weighs as much as 12 more steps
pop: 32  # genomes in a generation
episodes: 2  # for each genome, at first
minutes: 5  # on 2 cores
val:
  episodes: 6000  # losses are rare, so many are needed to rank two champions
  every: 100  # which keeps validation near a sixth of the steps
test:
  episodes: 10000  # to tell 99.8% of wins from 99.7%
