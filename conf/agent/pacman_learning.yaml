# @package _global_
defaults:
  - override /algo: tally  # it counts the deaths on each tile

pop: 1  # one agent plays
episodes: 200  # training games
generations: 1  # a further generation plays with the map so far, and adds to it
