# @package _global_
# MinAtar's Seaquest, with a linear net on a glimpse.
defaults:
  - override /game: minatar  # the game
  - override /algo: ga  # one mean can settle on looking at the wrong thing
  - override /net: glimpse  # it evolves where to look

game:
  id: seaquest  # which of the five
train:
  game:
    max_steps: 1000  # a player that never dives never dies
net:
  radius: 3  # cells to each side
algo:
  selection: tournament  # only the order of the scores counts
  survivors: 0.3  # the share that survives
  crossover: uniform  # gene by gene
  crossover_rate: 1.0  # for every pair
  mutation_rate: 0.03  # few genes change
  sigma: 0.5  # and those by much, since few inputs are on
  init_sigma: 0.3  # so the first genomes look at different things
pop: 500  # genomes in a generation
episodes: 6  # for each genome
minutes: 6  # on 2 cores
generations: null  # no limit but the time
steps: null  # nor on the steps
val:
  episodes: 200  # for each candidate
