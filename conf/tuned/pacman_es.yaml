# @package _global_
pop: 128  # 64 mirrored pairs
episodes: 2  # for each genome
algo:
  sigma: 0.12  # the size of the sampled steps
  weight_decay: 0.02  # without it the weights grow, and the steps count for ever less
  init_sigma: 0.2  # start close to indifference
