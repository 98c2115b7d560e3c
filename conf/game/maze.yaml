# @package _global_
game:
  name: maze  # steer a robot to a goal, past a dead end that lies nearer to it
  max_steps: 400  # the most steps of an episode

fitness: score  # 100 at the goal, and otherwise 100 less the distance to it
net:
  hidden: [6]  # one small layer
  activation: tanh  # relu, tanh or sigmoid
pop: 200  # genomes in a generation
episodes: 1  # all episodes are the same
generations: 200  # the most generations
solve: goal  # the first genome that reaches the goal ends the run
val:
  episodes: 1  # the same episode again
test:
  episodes: 1  # and again: this game has no unseen episode
