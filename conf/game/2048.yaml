# @package _global_
game:
  name: "2048"  # slide and merge tiles

fitness: score  # the sum of all merged tiles
net:
  hidden: [16]  # one small layer
pop: 200  # games are long, so generations are smaller
episodes: 8  # scores are noisy, so each genome plays more
generations: 100  # under a minute on 2 cores
