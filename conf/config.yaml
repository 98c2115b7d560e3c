# The keys of evo.run. Later entries of this list win over earlier ones.
defaults:
  - _self_
  - net: feedforward  # the kind of net
  - algo: ga  # the search algorithm
  - backend: ray  # where episodes are played
  - game: snake  # the game, which brings its own observer, net sizes and fitness
  - optional tuned: ${game}_${algo}  # a game's settings for one algorithm alone
  - agent: null  # a game's settings for one hand-made agent: agent/GAME_AGENT.yaml, if there is one
  - experiment: null  # a named set of overrides

observer: null  # what the net sees; null is the game's first
agent: net  # net, or a hand-made agent whose constants are to be tuned
init: null  # a saved genome, a run or a .safetensors file to start from
member: null  # with init=RUN, the member of its front or its archive to start from
init_population: false  # true starts from the whole last population of the run that init names

pop: 1000  # genomes in a generation, on each island
episodes: 5  # training episodes for each genome, new each generation
fitness: score  # a built-in name, a formula over the game's stats, or file.py:function
objectives: []  # for algo=nsga2: two to five stats, formulas or functions to maximise, as in [score,-steps]
aggregate: mean  # how a genome's episodes make one fitness: mean, median or min
race: false  # true stops playing genomes that cannot be selected, and gives their episodes to the others
seed: 0  # decides the algorithm's draws and the training episodes
schedule: {}  # formulas for settings that change, such as schedule.algo.sigma="0.4 * 0.99**generation"
train:
  game: {}  # game settings for training alone; the episodes are shared out among a list, as in train.game.size=[10,14,20]

opponent: null  # for two players: an agent, a genome's path, self, or a list of those; null is self
hall:
  size: 50  # in self-play, the most past champions that are kept
  share: 0.5  # the share of self-play's opponents that are past champions; the rest are of the generation

islands: 1  # populations that evolve apart, each on a worker of its own
migrate:
  every: 10  # generations between migrations
  count: 5  # how many of its best genomes an island sends to the next in the ring

front:
  size: 30  # with objectives, the most members of the front that is reported
  reference: []  # the point for the hypervolume; [] keeps it below every front of the run

select: fitness  # what the champion is best at on validation episodes: any stat or formula
val:
  episodes: 100  # validation episodes for each candidate
  every: 5  # generations between validations
  opponent: null  # for two players, the panel; null is as in training, where self is the hall
  game: {}  # game settings for validation alone, such as val.game.size=12
test:
  episodes: 1000  # test episodes for the champion, at the end; 0 skips the test
  elite_episodes: 100  # how many of them each elite of an archive plays, for the corrected archive
  opponent: null  # for two players; null is validation's fixed panel, or else random
  game: {}  # game settings for the test alone, such as test.game.size=12

# The run stops at the end of the generation that reaches any limit. Limits that you give replace
# those from files, so minutes=5 alone lifts the number of generations.
generations: 200  # the most generations
minutes: null  # the most training time
steps: null  # the most training steps of the game
evaluations: null  # the most training episodes, of all genomes together
stop: null  # a formula over the history that also ends the run, such as "score_val >= 40"
solve: null  # one of the game's rules for being solved; the genome that meets it ends the run

device: cpu  # what plays the episodes: cpu, or gpu for NVIDIA GPUs; the results are the same
workers: auto  # parallel workers; auto is one for each core, or with device=gpu for each GPU
log: []  # trackers to log to: any of tensorboard, mlflow and wandb
out: null  # the run folder; null makes a new one in runs/
resume: null  # a run folder to go on with
