# The keys of evo.tournament. It also takes game, backend and their settings; the backend is local.
episodes: 200  # games for each pair, half with each side
champions: 12  # given one run, the most of its champions that play
split: test  # test, or val if you choose by the result
device: cpu  # what plays the episodes: cpu, or gpu for NVIDIA GPUs; the results are the same
workers: auto  # parallel workers; auto is one for each core, or with device=gpu for each GPU
out: null  # a folder; null is the one run or sweep that is given, or else a new one in runs/
