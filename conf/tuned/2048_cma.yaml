# @package _global_
pop: 128  # CMA-ES does better with more, smaller generations
episodes: 16  # for each genome
algo:
  sigma: 0.2  # the first step size
  init_sigma: 0.1  # start close to indifference
