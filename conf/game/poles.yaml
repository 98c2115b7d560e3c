# @package _global_
game:
  name: poles  # balance poles on a cart
  poles: 2  # 1 or 2
  start: fixed  # fixed is the papers' start; grid picks one of 625 by the seed
  max_steps: 100000  # the most steps of an episode, of 0.02 s each

fitness: score  # the steps that were balanced
net:
  hidden: [4]  # one small layer
  activation: tanh  # the task is the same when mirrored
pop: 100  # genomes in a generation
episodes: 1  # the fixed start is the same each time
generations: 300  # the most generations
solve: balance  # 100,000 steps from the fixed start; generalise also asks for 200 of the 625 starts
val:
  episodes: 1  # the same start again
test:
  episodes: 625  # each start of the grid once
  game:
    start: grid  # starts that training has not seen
    max_steps: 1000  # as in the papers' test
