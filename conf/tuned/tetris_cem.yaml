# @package _global_
algo:  # as in Szita and Lőrincz (2006)
  sigma: 10  # a first variance of 100
  extra_sigma: 2  # 4 is added to each variance
  init_sigma: 0  # a mean of zeros
