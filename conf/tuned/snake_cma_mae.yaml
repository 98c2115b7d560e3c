# @package _global_
algo:
  axes: [turn_bias, steps]  # how one-sided its turns are, and how long it lives
