# @package _global_
pop: 128  # 64 mirrored pairs
episodes: 16  # for each genome
algo:
  sigma: 0.15  # the size of the sampled steps
  weight_decay: 0.03  # without it the weights grow, and the steps count for ever less
  init_sigma: 0.1  # start close to indifference
