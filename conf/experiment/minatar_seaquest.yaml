# @package _global_
# MinAtar's Seaquest, with one convolution.
defaults:
  - override /game: minatar  # the game
  - override /algo: crfmnes  # a step size for each gene
  - override /net: conv  # the same weights for every place

game:
  id: seaquest  # which of the five
train:
  game:
    max_steps: 300  # a player that never dives never dies
net:
  channels: [8]  # feature maps of 3×3
  hidden: []  # the outputs follow at once
pop: 100  # genomes in a generation
episodes: 6  # for each genome
minutes: 10  # on 2 cores
steps: null  # no limit but the time
