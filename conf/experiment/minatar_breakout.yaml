# @package _global_
# MinAtar's Breakout, with one convolution.
defaults:
  - override /game: minatar  # the game
  - override /algo: crfmnes  # a step size for each gene
  - override /net: conv  # the same weights for every place

game:
  id: breakout  # which of the five
net:
  channels: [8]  # feature maps of 3×3
  hidden: []  # the outputs follow at once
pop: 200  # genomes in a generation
episodes: 12  # for each genome
minutes: 10  # on 2 cores
steps: null  # no limit but the time
