# @package _global_
algo:
  replay: null  # 0 for a function without noise, and otherwise as usual
