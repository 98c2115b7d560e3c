# @package _global_
# MinAtar's Breakout, with a linear net on a glimpse.
defaults:
  - override /game: minatar  # the game
  - override /algo: ga  # one mean can settle on looking at the wrong thing
  - override /net: glimpse  # it evolves where to look

game:
  id: breakout  # which of the five
net:
  radius: 5  # cells to each side
algo:
  selection: tournament  # only the order of the scores counts
  survivors: 0.25  # the share that survives
  crossover: uniform  # gene by gene
  crossover_rate: 1.0  # for every pair
  mutation_rate: 0.03  # few genes change
  sigma: 0.5  # and those by much, since few inputs are on
  init_sigma: 0.3  # so the first genomes look at different things
pop: 2000  # genomes in a generation
episodes: 6  # for each genome
minutes: 3  # on 2 cores
generations: null  # no limit but the time
steps: null  # nor on the steps
val:
  episodes: 300  # for each candidate
