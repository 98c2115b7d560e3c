# @package _global_
# A snake that fills the 10×10 board.
defaults:
  - override /game: snake  # the game
  - override /algo: cma  # the search

game:
  size: 10  # 97 fruits fill it
  hunger: 200  # two laps of the board
observer: space  # facts about the board after each move
net:
  hidden: [16]  # one small layer
fitness: quick_win  # fruits, and a bonus for a win that grows with its speed
pop: 96  # genomes in a generation
episodes: 4  # games for each
minutes: 5  # on 2 cores
val:
  episodes: 500  # enough to tell 99% of wins from 98%
  every: 25  # which keeps validation to about a twentieth of the steps
