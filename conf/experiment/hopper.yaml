# @package _global_
# MuJoCo's hopper, by ARS on a linear net. It needs the extra `mujoco`.
defaults:
  - override /game: gym  # the game
  - override /algo: ars  # the algorithm

game:
  id: Hopper-v5  # the environment
  info: [reward_survive]  # the bonus for each step that it has not fallen
fitness: score - reward_survive_sum  # with the bonus, standing still is a trap
select: score  # the champion is judged with the bonus, as it is tested
observer:
  scale: running  # with this, it is the paper's V2
net:
  hidden: []  # a linear net,
  bias: false  # as in the paper
algo:
  sigma: 0.025  # the paper's
  learning_rate: 0.01  # the paper's
  top: 4  # the paper's
  init_sigma: 0.0  # the first net does nothing
pop: 16  # the paper's eight directions, each tried both ways
episodes: 1  # as in the paper
steps: 10_000_000  # the most training steps
stop: score_val >= 3150  # about what the paper reaches
val:
  episodes: 10  # a hopper may fall in only some episodes
  every: 10  # generations between validations
