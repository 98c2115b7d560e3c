# @package _global_
algo:
  axes: [x, y]  # where the robot ends
  replay: 0  # the maze has no luck
