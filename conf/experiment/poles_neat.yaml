# @package _global_
# NEAT on two poles, with their speeds as inputs. It stops when solved by the papers' rule.
defaults:
  - override /game: poles  # the game
  - override /algo: neat  # the algorithm

algo:
  sigma: 1.0  # half the default nudge
  redraw_rate: 0.02  # one redrawn weight mostly wrecks a net that balances
  survivors: 0.05  # there is no luck in the fitness, so selection can be harsh
pop: 150  # as in the paper
generations: 300  # a run that has not solved it by then counts as failed
