# @package _global_
# NEAT on the hard form: two poles without their speeds. It stops when solved by the papers' rule.
defaults:
  - override /game: poles  # the game
  - override /algo: neat  # the algorithm

game:
  max_steps: 1000  # the length of a training episode
observer: positions  # no speeds
fitness: damping  # Gruau's, which forbids jiggling
solve: generalise  # 100,000 steps from the fixed start, and 1,000 from 200 of the 625 starts
algo:
  recurrent: true  # memory stands in for the speeds
  bias: false  # the task is the same when mirrored
  activations: [identity]  # a speed is a difference of two places, which is linear
  max_nodes: 2  # on purpose, although a run warns of it: larger nets learn the fixed start by heart
  max_links: 40  # more than so few nodes can have
  add_node: 0.1  # no net without a hidden node has solved it
  add_link: 0.1  # twice the paper's rate for small populations
  delay_rate: 0.9  # most new links are memory
  sigma: 0.5  # a quarter of the default nudge
  init_sigma: 1.0  # half the default size
  redraw_rate: 0.01  # one redrawn weight mostly wrecks a net that balances
  max_weight: 50  # differences need large gains
  survivors: 0.1  # there is no luck in the fitness, so selection can be harsh
  species: 3  # few, so that each has enough members to tune its weights
  restart: 10  # generations of patience
pop: 100  # the paper has 1,000
generations: 2000  # a run that has not solved it by then counts as failed
