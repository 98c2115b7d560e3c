# @package _global_
# MinAtar's Freeway, with a small dense net.
defaults:
  - override /game: minatar  # the game
  - override /algo: crfmnes  # a step size for each gene

game:
  id: freeway  # which of the five
train:
  game:
    max_steps: 300  # each crossing draws new cars, so a part of the game stands for the whole
net:
  hidden: [8]  # one small layer
pop: 200  # genomes in a generation
episodes: 6  # for each genome
minutes: 10  # on 2 cores
steps: null  # no limit but the time
