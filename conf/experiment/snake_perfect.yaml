# @package _global_
# A snake that fills the 10×10 board.
defaults:
  - override /game: snake  # the game
  - override /algo: es  # cma finds faster snakes here, but less reliable ones

game:
  size: 10  # 97 fruits fill it
  hunger: 200  # two laps of the board
observer: space  # facts about the board after each move
net:
  hidden: [16]  # one small layer
algo:
  sigma: 0.15  # wide enough that samples meet the rare deaths, and so teach about them
  learning_rate: 0.03  # about how far a gene moves in a generation
fitness: quick_win  # fruits, and a bonus for a win that grows with its speed
select: fitness + 100 * won  # the champion must above all be reliable
pop: 96  # genomes in a generation
episodes: 4  # more makes a safer snake, and fewer a faster one
minutes: 5  # on 2 cores
val:
  episodes: 1000  # enough to tell 99% of wins from 98%
  every: 50  # which keeps validation to a twentieth of the steps
