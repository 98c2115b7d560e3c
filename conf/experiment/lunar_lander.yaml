# @package _global_
# The lunar lander, by CMA-ES on a linear net. It needs the extra `box2d`.
defaults:
  - override /game: gym  # the game
  - override /algo: cma  # the algorithm

game:
  id: LunarLander-v3  # the environment
  max_steps: 400  # in training, a lander that hovers costs less time
observer:
  scale: true  # by random play
net:
  hidden: []  # a linear net
algo:
  covariance: full  # it has only 36 genes
  sigma: 1.0  # the first step size
  init_sigma: 0.0  # the first mean is 0
pop: 24  # genomes in a generation
episodes: 3  # the ground and the first push differ a lot
minutes: 5  # the most training time
stop: score_val >= 265  # well above the 200 that count as solved
val:
  episodes: 30  # for the mean
  every: 10  # generations between validations
test:
  game:
    max_steps: 1000  # the environment's own limit
