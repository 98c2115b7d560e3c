# @package _global_
game:
  name: tetris  # choose where each piece falls
  width: 10  # columns, from 4 to 16
  height: 10  # rows, from 4 to 27; the other usual size is 20
  strict: false  # true has a piece fit before the rows that it fills have vanished
  max_steps: null  # the most pieces of an episode; null is no limit

fitness: score  # the lines that were cleared
net:
  hidden: []  # a weighted sum of the features, as the published players have
pop: 100  # genomes in a generation
episodes: 5  # for each genome
generations: 30  # games grow long
