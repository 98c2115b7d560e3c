# @package _global_
game:
  name: pacman  # eat the dots, and dodge four ghosts
  maze: classic  # classic, or a text file; docs/pacman.md gives the signs
  levels: 21  # clearing this many ends the game
  ghost_noise: 0.05  # the chance that a ghost takes a random exit at a junction

fitness: score  # a bonus for each dot would stop him hunting ghosts
net:
  hidden: [16]  # one small layer
pop: 200  # steps are costly, so generations are smaller
episodes: 4  # for each genome
generations: 50  # about a minute on 2 cores
