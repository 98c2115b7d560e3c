# @package _global_
game:
  name: gym  # any Gymnasium environment; needs pip install gymnasium
  id: CartPole-v1  # its id; without a version, the newest; MODULE:ID first imports the module that registers it
  options: null  # arguments for the environment, as in game.options.is_slippery=false
  max_steps: null  # where an episode is truncated; null is the environment's limit, or else 10,000
  info: []  # entries of info to make into stats: NAME is the last value, and NAME_sum the sum
  seed_bits: 31  # the size of the seeds that it gets; 31 fits a C int, and runs of release 0.1 have 32

fitness: score  # the sum of the rewards
net:
  hidden: [16]  # one small layer
  activation: tanh  # it bounds what unscaled observations can do
pop: 50  # steps in Python are costly, so generations are small
episodes: 3  # for each genome
generations: 100  # a few minutes for the classic control tasks on 2 cores
val:
  episodes: 50  # for each candidate
test:
  episodes: 100  # as Gymnasium's thresholds count them
