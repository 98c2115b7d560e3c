# @package _global_
# A study: six algorithms on the classic set-up, for the same number of game steps.
defaults:
  - override /game: snake  # 20×20, the window observer, the classic net

steps: 200_000_000  # about a third of the default run

hydra:
  sweeper:
    params:
      algo: ga,cma,es,map_elites,neat,random  # each with the defaults that Snake gives it
      seed: range(1,7)  # six runs of each
