# @package _global_
algo:
  init_sigma: 0.01  # start at indifference, so that the first samples try every action
