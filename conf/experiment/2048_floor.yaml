# @package _global_
# The default GA against random search, at equal game steps.
defaults:
  - override /game: "2048"  # the game

steps: 150000000  # about what the default run plays
hydra:
  sweeper:
    params:
      algo: ga,random  # the rivals
      seed: 1,2,3,4,5  # runs of each
