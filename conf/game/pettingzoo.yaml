# @package _global_
game:
  name: pettingzoo  # a PettingZoo environment for two players; needs pip install pettingzoo
  id: classic/connect_four-v3  # its id; the family and the version may be left out; MODULE:ID first imports the module that registers it
  options: null  # arguments for the environment, as in game.options.board_size=5
  noise: 0.0  # the chance that a player's move is replaced by a random legal one
  cooperative: null  # whether the players share their reward, which is then the score; null finds that out in random play
  max_steps: 10000  # where an episode is cut off
  seed_bits: 31  # the size of the seeds that it gets; 31 fits a C int, and runs of release 0.1 have 32

fitness: score  # 1 for the higher sum of rewards, and 0.5 for an equal one; in a cooperative game, the shared sum
opponent: random  # self makes it self-play
net:
  hidden: []  # a linear net; a hidden layer needs more games than minutes of Python give
  activation: tanh  # relu, tanh or sigmoid
pop: 100  # steps in Python are costly, so generations are small
episodes: 20  # a game says little, so each genome plays many
generations: 60  # a few minutes for Connect Four on 2 cores
val:
  episodes: 1000  # for each candidate; fewer would crown a lucky one
  every: 10  # generations between validations
