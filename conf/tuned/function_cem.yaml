# @package _global_
pop: 100  # with 10 elites, as in the paper
