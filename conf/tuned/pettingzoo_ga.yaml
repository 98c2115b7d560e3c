# @package _global_
algo:
  survivors: 0.3  # games are costly, so selection must be strong
  crossover: uniform  # it averages out more of the luck in the parents' results
  crossover_rate: 1  # every pair
  mutation_rate: 0.01  # few changes at a time,
  sigma: 0.5  # each large enough to alter moves
  init_sigma: 0.05  # start close to indifference
