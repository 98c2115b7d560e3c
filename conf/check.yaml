# The keys of evo.check. It also takes game, observer, agent and their settings.
episodes: 10  # episodes of random play
