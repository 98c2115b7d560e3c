# @package _global_
game:
  name: function  # a plain function of a genome, in the place of a game; function= chooses it

function: ???  # FILE.py:NAME; it returns a number to maximise, or a dict of stats, and takes a seed if it is noisy
genes: ???  # the length of a genome
batched: false  # true gives it a whole generation in each call
pop: 100  # genomes in a generation; with algo=cma, which is the default here, 4 + 3 ln(genes)
episodes: 1  # calls for each genome, if it is noisy
generations: 1000  # the most generations
val:
  episodes: 20  # calls for each candidate, if it is noisy
  every: 20  # generations between validations
test:
  episodes: 100  # calls for the champion, if it is noisy
backend:
  timeout: 86400  # a call may be a long simulation
