# @package _global_
pop: 40  # six constants need no more, and a search is slow
episodes: 8  # for each genome
generations: 40  # under a minute at depth 3 on 2 cores
agent:
  name: expectimax  # the hand-made heuristic
  depth: 3  # auto would take a thousand times as long
