# @package _global_
pop: 40  # enough for some hundred genes; with very few, the shape is learned less surely
