# @package _global_
pop: 100  # in a much larger generation, luck makes the step size grow
generations: 1000  # for half as many episodes as the default GA run
