# @package _global_
pop: 60  # nine constants need no more
episodes: 16  # for each genome
