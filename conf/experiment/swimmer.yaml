# @package _global_
# MuJoCo's swimmer, by ARS on a linear net. It needs the extra `mujoco`.
defaults:
  - override /game: gym  # the game
  - override /algo: ars  # the algorithm

game:
  id: Swimmer-v5  # the environment
observer:
  scale: running  # with this, it is the paper's V2
net:
  hidden: []  # a linear net,
  bias: false  # as in the paper
algo:
  sigma: 0.1  # the size of the sampled steps
  learning_rate: 0.1  # the size of the mean's step
  top: 2  # the better half of the directions
  init_sigma: 0.0  # the first net does nothing
pop: 8  # four directions, each tried both ways
episodes: 1  # episodes hardly differ
steps: 2_000_000  # the most training steps
stop: score_val >= 350  # about the best that is known
val:
  episodes: 4  # episodes hardly differ
  every: 5  # generations between validations
