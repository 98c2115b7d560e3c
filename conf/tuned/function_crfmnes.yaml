# @package _global_
pop: null  # 4 + 3 ln(genes), as for CMA-ES
