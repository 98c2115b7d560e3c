# The keys of evo.eval. A saved genome brings its own game, observer, agent and net.
defaults:
  - backend: local  # where episodes are played
  - game: snake  # the game, for a hand-made agent
  - _self_  # last, since a game's file has episodes for training

agent: null  # a hand-made agent to play, in place of a saved genome
member: null  # in place of a run's champion, a member of its front or its archive
opponent: null  # for two players: an agent, a genome's path, or a list; null is that of the run's test
episodes: 1000  # how many episodes
split: test  # test, or val for tuning
seed: 0  # which set of episodes; runs are tested on set 0
device: cpu  # what plays the episodes: cpu, or gpu for NVIDIA GPUs; the results are the same
workers: auto  # parallel workers; auto is one for each core, or with device=gpu for each GPU
out: null  # a .csv file for a row per episode, or a folder for that and a summary
