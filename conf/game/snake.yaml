# @package _global_
game:
  name: snake  # turn left or right, eat fruit, grow
  size: 20  # cells a side, from 4 to 64
  hunger: 100  # steps without a fruit that end the game

fitness: squared  # fruits²
net:
  hidden: [10, 10, 10, 10]  # the classic 25-10-10-10-10-3 net
