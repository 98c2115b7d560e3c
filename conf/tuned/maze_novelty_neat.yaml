# @package _global_
algo:
  behaviour: [x, y]  # where the robot ends
