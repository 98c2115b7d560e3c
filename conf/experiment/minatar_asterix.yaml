# @package _global_
# MinAtar's Asterix, with a linear net on a glimpse.
defaults:
  - override /game: minatar  # the game
  - override /algo: crfmnes  # a step size for each gene
  - override /net: glimpse  # it evolves where to look

game:
  id: asterix  # which of the five
net:
  radius: 2  # cells to each side
algo:
  init_sigma: 0  # the first mean favours no channel and no action
pop: 200  # genomes in a generation
episodes: 6  # for each genome
minutes: 1  # on 2 cores
generations: null  # no limit but the time
steps: null  # nor on the steps
val:
  episodes: 200  # for each candidate
