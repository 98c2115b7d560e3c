# @package _global_
pop: 100  # 50 mirrored pairs
