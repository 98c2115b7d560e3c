# @package _global_
# The defaults for a game from your own code. It may be plain Python, so the run is small.
game: {}  # its settings and their defaults are in its class

net:
  hidden: [16]  # one small layer
pop: 100  # genomes in a generation
episodes: 4  # for each genome
generations: 50  # the most generations
val:
  episodes: 50  # for each candidate
test:
  episodes: 200  # for the champion
