# @package _global_
# A Pac-Man that beats the hand-made agents. Its observer simulates the ghosts' rules; theirs do not.
defaults:
  - override /game: pacman  # the game
  - override /algo: es  # a gradient from mirrored samples

observer: lookahead  # senses, and how long he can survive in each direction
net:
  hidden: [16, 16]  # one layer levels off much sooner
algo:
  sigma: 0.12  # the size of the sampled steps
  learning_rate: 0.03  # about how far a gene moves in a generation
  weight_decay: 0.02  # without it the weights grow, and the steps count for ever less
  init_sigma: 0.2  # start close to indifference
pop: 128  # genomes in a generation
episodes: 2  # games are long
minutes: 5  # on 2 cores
val:
  episodes: 200  # validation episodes for the mean
  every: 12  # which keeps validation near a twentieth of the steps
