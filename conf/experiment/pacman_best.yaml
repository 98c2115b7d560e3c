# @package _global_
# Our strongest Pac-Man. Its observer simulates the ghosts' rules; the hand-made agents do not.
defaults:
  - override /game: pacman  # the game
  - override /algo: es  # a gradient from mirrored samples

observer: long_lookahead  # senses, and how many of the next 32 steps he can survive in each direction
net:
  hidden: [16, 16]  # one layer levels off much sooner
algo:
  sigma: 0.12  # the size of the sampled steps
  weight_decay: 0.02  # without it the weights grow, and the steps count for ever less
  init_sigma: 0.2  # start close to indifference
schedule:
  algo:
    learning_rate: 0.05 / (1 + generation / 100)  # long strides first, and then shorter ones
pop: 64  # genomes in a generation
episodes: 1  # a game is thousands of costly steps
minutes: 5  # on 2 cores
val:
  episodes: 60  # for the mean
  every: 12  # which keeps validation below a tenth of the steps
