# @package _global_
algo:
  selection: tournament  # rewards have no natural zero, which roulette needs
  survivors: 0.2  # fewer costly episodes go to genomes that have played before
  mutation_rate: 0.3  # small nets need bold changes,
  sigma: 0.6  # or they stay with the first thing that half works
  init_sigma: 1  # in proportion
