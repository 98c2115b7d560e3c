# @package _global_
pop: null  # 4 + 3 ln(genes), as Hansen advises
algo:
  covariance: null  # full, or diagonal where there are too many genes for that
