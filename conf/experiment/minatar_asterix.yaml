# @package _global_
# MinAtar's Asterix, with a small dense net.
defaults:
  - override /game: minatar  # the game
  - override /algo: crfmnes  # a step size for each gene

game:
  id: asterix  # which of the five
net:
  hidden: [8]  # 16 did no better
pop: 200  # genomes in a generation
episodes: 6  # for each genome
minutes: 10  # on 2 cores
steps: null  # no limit but the time
