# @package _global_
# A study: the default GA against random search, at equal game steps.
defaults:
  - override /game: "2048"  # the game

steps: 150_000_000  # about what the default run plays
hydra:
  sweeper:
    params:
      algo: ga,random  # the rivals
      seed: range(1,6)  # five runs of each
