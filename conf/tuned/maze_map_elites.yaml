# @package _global_
algo:
  axes: [x, y]  # where the robot ends
  replay: 0  # the maze has no luck
  qd_offset: -50  # below the score of the farthest place
solve: null  # the archive goes on filling after the goal is reached
