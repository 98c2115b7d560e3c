# @package _global_
algo:
  selection: tournament  # only the order of the scores counts
  survivors: 0.1  # the share that survives
  mutation_rate: 0.03  # few genes change,
  sigma: 0.5  # and by much, since few inputs are on
  init_sigma: 0.1  # start close to indifference
