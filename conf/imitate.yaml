# The keys of evo.imitate.
defaults:
  - _self_
  - game: snake  # the game
  - optional lesson: ${game}  # how that game is recorded

teacher: null  # a hand-made agent's name, a run folder or a genome file
data: null  # in place of a teacher, a data.csv that was recorded before
games: 2000  # games to record
explore: 0.3  # the share of moves made at random, so that the data also has mistakes
moves: 2000  # the most moves recorded of one game
seed: 0  # decides the recorded games and the training

student:
  hidden: [64, 32, 16]  # ReLU layers, each followed by dropout and batch normalisation
  dropout: 0.05  # the share of a layer's values that is dropped in training
  batch: 256  # rows in a step of Adam
  learning_rate: 0.003  # Adam's; it halves when the held-out loss stalls
  held_out: 0.2  # the share of the games that is kept out, to decide when to stop
  epochs: 100  # the most epochs; each is a pass over the rows, but from 50 batches to 100,000 rows
  patience: 10  # epochs without a lower held-out loss that end the training
test:
  episodes: 1000  # test episodes for the taught net
out: null  # the folder; null makes a new one in runs/
