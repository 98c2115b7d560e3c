# @package _global_
# A snake that sees nothing but the board, through a convolution.
defaults:
  - override /game: snake  # the game
  - override /algo: cma  # the algorithm
  - override /net: conv  # the net

game:
  size: 10  # cells a side
  hunger: 40  # in training, a snake that goes in circles costs less time
observer:
  name: grid  # the board
  centred: true  # around the head, and facing up
  fruit: 10  # at 1, the one cell is drowned out by the walls
fitness: fruits  # only their order counts
net:
  channels: [4]  # feature maps
  kernel: 3  # the side of the window
  stride: 3  # 21×21 becomes 7×7, with the head's window in the middle
  hidden: []  # the outputs follow at once
algo:
  sigma: 0.3  # the first step size
pop: 50  # genomes in a generation
episodes: 4  # for each genome
minutes: 2  # the training time
val:
  episodes: 100  # for the mean
  every: 50  # generations between validations
test:
  game:
    hunger: 100  # the usual limit
