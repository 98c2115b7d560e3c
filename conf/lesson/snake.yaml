# @package _global_
game:
  size: 31  # the board that is recorded, and that the taught net is tested on
lesson:
  shortest: 3  # the least length that a recorded game starts with
  longest: 20  # the greatest
