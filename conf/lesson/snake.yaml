# @package _global_
game:
  size: 31  # the board that is recorded, and that the taught net is tested on
lesson:
  shortest: 3  # a recorded game starts with a length between this
  longest: 20  # and this
