# @package _global_
game:
  name: othello  # enclose and flip the other side's discs
  noise: 0.1  # the chance that a player's move is replaced by a random legal one

fitness: score  # 1 for a win, and 0.5 for a draw
net:
  hidden: [16]  # one small layer
pop: 100  # genomes in a generation
episodes: 20  # a game says little, so each genome plays many
generations: 100  # about a minute on 2 cores
val:
  episodes: 400  # for each candidate
test:
  opponent: heuristic  # with the default noise, this is the Othello League's measure
